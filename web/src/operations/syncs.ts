// Each sync's lag and position, and the state of its tables.
import { type Child, h } from "../core/dom";
import { NOTHING, age, duration, grouped } from "../core/format";
import { pathOf, showLive } from "../core/server";
import type { Status, Sync, SyncedTable } from "../core/types";
import { card, emptyState, grid, pageHeading, rowLink, tiles } from "../core/widgets";
import { words } from "../core/words";
import { statusBadge } from "./status";
import { TABLES } from "./warehouse";

export const SYNCS = "/warehouse/syncs";

type State = Sync["state"] | SyncedTable["state"];

const LOOKS: Record<State, Status> = {
  following: "succeeded",
  running: "running",
  stopped: "skipped",
  waiting: "waiting",
  copying: "running",
  reloading: "running",
  live: "succeeded",
  failed: "failed",
  dropped: "skipped",
  "left out": "skipped",
};

const badge = (state: State, look = LOOKS[state]) => statusBadge(look, words().syncStates[state]);

function syncCard({ target, source, state, position, lag_seconds, error, tables }: Sync) {
  const facts = tiles([
    { label: words().status, value: error ? badge(state, "failed") : badge(state), note: error },
    { label: words().lag, value: duration(lag_seconds), note: `${words().position} ${position}` },
    { label: words().tables, value: grouped(tables.length), note: `${words().source} ${source}` },
  ]);
  const headings = [words().table, words().status, words().details, words().copied];
  const rows = tables.map((table) => [
    table.copies > 0 ? rowLink(TABLES + pathOf(table.table), table.name) : table.name,
    badge(table.state),
    table.reason,
    table.copies > 0 ? age(table.copied_at) : NOTHING,
  ]);
  const list = grid(
    headings.map((content) => ({ content })),
    rows,
  );
  return card(target, h("div", { class: "facts" }, facts), list);
}

const drawSyncs = (syncs: Sync[]): Child[] =>
  syncs.length > 0 ? syncs.map(syncCard) : [emptyState(words().noSyncs, words().noSyncsHint)];

export function syncsPage(signal: AbortSignal): HTMLElement {
  const content = h("div", { class: "page" });
  showLive(content, signal, drawSyncs).follow("/api/syncs");
  return h("div", { class: "page" }, pageHeading(words().syncs, {}), content);
}
