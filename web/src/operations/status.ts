import { h } from "../core/dom";
import { NOTHING, duration } from "../core/format";
import type { Status, Work } from "../core/types";
import { type IconName, icon } from "../core/widgets";
import { words } from "../core/words";

const ICONS: Record<Status, IconName> = {
  waiting: "clock",
  running: "arc",
  succeeded: "check",
  failed: "cross",
  skipped: "dash",
  interrupted: "warning",
  unknown: "warning",
};

export const statusIcon = (status: Status) => icon(ICONS[status]);

export const statusBadge = (status: Status, label = words().statuses[status]) =>
  h("span", { class: "status", "data-status": status }, statusIcon(status), label);

export const took = ({ started, ended }: Work) =>
  started && ended ? duration(ended - started) : NOTHING;
