// The frame around every page: the bar, the notices, signing in, and which page a URL names.
import { followOwnLinksInPlace } from "./core/address";
import { fill, h } from "./core/dom";
import { keepAgesTrue } from "./core/format";
import { ServerError, pathOf, request } from "./core/server";
import { applyTheme, isDark, onScreenThemeChange, switchTheme } from "./core/theme";
import type { Site } from "./core/types";
import { emptyState, icon, iconButton } from "./core/widgets";
import { chooseLanguage, switchLanguage, translated, words } from "./core/words";
import { dashboardPage } from "./dashboard/page";
import { RUNS, pipelinesPage, runPage } from "./operations/runs";
import { SYNCS, syncsPage } from "./operations/syncs";
import { TABLES, tablePage, tablesPage } from "./operations/warehouse";
import { signInPage } from "./sign_in";

const SITE_POLL_MILLISECONDS = 1500;

const bar = h("header", { class: "bar" });
const notices = h("div", { class: "notices", role: "alert" });
const main = h("main", { id: "content", tabindex: -1 });

let site: Site | "locked" | undefined;
let shownPath = "";
let shownPage = new AbortController();

function tabsOf({ dashboard, shows_warehouse, has_syncs, shows_runs }: Site) {
  const pages = dashboard?.pages ?? [];
  return [
    ...pages.map((page) => ({ href: pathOf(page.name), label: translated(page.title) })),
    ...(shows_warehouse ? [{ href: TABLES, label: words().warehouse }] : []),
    ...(shows_warehouse && has_syncs ? [{ href: SYNCS, label: words().syncs }] : []),
    ...(shows_runs ? [{ href: RUNS, label: words().runs }] : []),
  ];
}

function pageAt(path: string, known: Site, signal: AbortSignal): HTMLElement {
  const { dashboard, shows_warehouse, shows_runs } = known;
  const page = dashboard?.pages.find(({ name }) => pathOf(name) === path);
  if (dashboard && page) return dashboardPage(dashboard, page, signal);
  const item = path.split("/")[3];
  if (shows_warehouse && path.startsWith(TABLES)) {
    return item ? tablePage(decodeURIComponent(item), signal) : tablesPage(signal);
  }
  if (shows_warehouse && path === SYNCS) return syncsPage(signal);
  if (shows_runs && path.startsWith(RUNS)) {
    return item ? runPage(item, signal) : pipelinesPage(signal);
  }
  return emptyState(words().noSuchPage);
}

function barControls(canSignOut: boolean): HTMLElement {
  const andRedraw = (change: () => void) => () => {
    change();
    draw();
  };
  const signOut = () => void request("/api/session", { method: "DELETE" }).then(loadSite);
  return h(
    "div",
    { class: "controls" },
    h(
      "button",
      { class: "icon-button language", "data-key": "language", onclick: andRedraw(switchLanguage) },
      words().otherLanguage,
    ),
    iconButton(
      isDark() ? "sun" : "moon",
      isDark() ? words().toLight : words().toDark,
      andRedraw(switchTheme),
    ),
    canSignOut && iconButton("leave", words().signOut, signOut),
  );
}

function draw(): void {
  const known = site === "locked" ? undefined : site;
  chooseLanguage(known?.dashboard?.language);
  applyTheme(known?.dashboard?.accent);
  shownPage.abort();
  shownPage = new AbortController();
  shownPath = location.pathname;

  const title = known?.dashboard ? translated(known.dashboard.title) : "forage";
  const tabs = known ? tabsOf(known) : [];
  const path = shownPath.replace(/\/$/, "") || (tabs[0]?.href ?? "");
  const current = tabs.find(({ href }) => `${path}/`.startsWith(`${href}/`));
  const links = tabs.map(({ href, label }) =>
    h("a", { href, "data-key": href, "aria-current": href === current?.href && "page" }, label),
  );
  main.classList.toggle("operations", [TABLES, SYNCS, RUNS].includes(current?.href ?? ""));
  document.title = current ? `${current.label} · ${title}` : title;
  fill(
    bar,
    h("a", { class: "skip", href: "#content" }, words().skip),
    h("a", { class: "brand", href: "/" }, icon("logo"), h("span", {}, title)),
    h("nav", { "aria-label": words().pages }, ...links),
    barControls(known?.has_password ?? false),
  );
  fill(main, known ? pageAt(path, known, shownPage.signal) : site && signInPage(loadSite));
}

function showNotice(title?: string, details?: string): void {
  if (notices.textContent === (title ?? "") + (details ?? "")) return;
  const text = h("div", {}, h("strong", {}, title), details && h("pre", {}, details));
  fill(notices, title && h("div", { class: "notice" }, icon("warning"), text));
}

async function loadSite(): Promise<void> {
  const identity = () => JSON.stringify(typeof site === "object" ? { ...site, mistake: "" } : site);
  const before = identity();
  try {
    site = (await (await request("/api/site")).json()) as Site;
  } catch (error) {
    if (!(error instanceof ServerError && error.status === 401)) {
      showNotice(words().offline);
      return;
    }
    site = "locked";
  }
  if (identity() !== before) draw();
  const mistake = site === "locked" ? undefined : site.mistake;
  showNotice(mistake && words().mistake, mistake);
}

applyTheme(undefined);
document.body.replaceChildren(bar, notices, main);
addEventListener("popstate", () => {
  if (location.pathname === shownPath) return;
  const cameFromPage = main.contains(document.activeElement);
  draw();
  scrollTo(0, 0);
  if (cameFromPage) main.focus({ preventScroll: true });
});
onScreenThemeChange(draw);
followOwnLinksInPlace();
keepAgesTrue();
setInterval(() => {
  if (!document.hidden && site !== "locked") void loadSite();
}, SITE_POLL_MILLISECONDS);
void loadSite();
