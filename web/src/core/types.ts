// What the server sends. Times are seconds since 1970, and column names are in lower case.

export type Language = "en" | "zh";
export type Text = Record<Language, string>;
export type NumberFormat = "plain" | "percent" | "compact";

export interface Site {
  dashboard?: Dashboard;
  mistake?: string;
  shows_warehouse: boolean;
  has_syncs: boolean;
  shows_runs: boolean;
  has_password: boolean;
}

export interface Dashboard {
  revision: string;
  title: Text;
  language?: Language;
  accent?: string;
  labels: Record<string, Text>;
  colors: Record<string, string>;
  formats: Record<string, NumberFormat>;
  pages: Page[];
}

export interface Page {
  name: string;
  title: Text;
  description?: Text;
  filters: Filter[];
  rows: Panel[][];
}

export interface Filter {
  name: string;
  type: "select" | "text" | "date" | "number";
  label?: Text;
  default?: string;
  all: boolean;
  /** Listed in the file. A filter with `uses` has a query for them instead. */
  options: string[];
  uses?: string[];
}

export interface Panel {
  id: string;
  type: "number" | "table" | "bar" | "line" | "pie" | "bubble" | "map" | "feed";
  title?: Text;
  /** The filters that it depends on. */
  uses: string[];
  /** The columns that play each part, such as "x" or "value". */
  roles: Partial<Record<string, string[]>>;
  /** `keep` has the filters that both pages share. */
  click?: { page: string; set: Record<string, string>; keep: string[] };
  change?: Record<string, string>;
  width?: number;
  height?: number;
  top?: number;
  page_size: number;
  searchable: boolean;
  stack?: boolean;
  horizontal?: boolean;
  log?: boolean;
  breaks?: number[];
  property?: string;
  map_filter?: string;
}

export interface Column {
  name: string;
  /** In the letter case that the file uses. */
  spelling: string;
  kind: "exact" | "float" | "text" | "nested";
}

/** Always text, because a JavaScript number would round a long integer or a decimal. */
export type Cell = string | null;
export type Row = Cell[];

export interface Rows {
  columns: Column[];
  rows: Row[];
  /** Of all pages. */
  total?: number;
  /** What the rows after a pie's `top` add up to. */
  rest?: Cell;
  cut?: boolean;
}

export interface Result extends Rows {
  tables: { name: string; changed?: number }[];
  queried?: number;
}

export interface Failure {
  pipeline: string;
  /** Of the run, if the site shows runs. */
  href?: string;
  tables: string[];
}

export interface Contents {
  name: string;
  rows: number | null;
  files: number;
  bytes: number;
  changed?: number;
  unmeasured?: boolean;
}

export interface TableSummary extends Contents {
  format: string;
  partitions: number;
}

export interface TableDetails extends TableSummary {
  comment: string;
  view_text: string;
  columns: { name: string; type: string; comment: string; is_partition: boolean }[];
  last_partitions: Contents[];
}

export interface SyncedTable {
  name: string;
  table: string;
  state: "waiting" | "copying" | "reloading" | "live" | "failed" | "dropped" | "left out";
  reason: string;
  copies: number;
  copied_at: number;
}

export interface Sync {
  target: string;
  source: string;
  state: "following" | "running" | "stopped";
  position: string;
  lag_seconds: number;
  error: string;
  tables: SyncedTable[];
}

export type Status =
  "waiting" | "running" | "succeeded" | "failed" | "skipped" | "interrupted" | "unknown";

export interface Work {
  status: Status;
  started?: number;
  ended?: number;
  rows?: number;
  error: string;
}

export interface Run extends Work {
  id: number;
  pipeline: string;
  date: string;
}

export interface Step extends Work {
  /** With its item, if it has one. */
  name: string;
  /** The step as the file names it. */
  group: string;
  action: string;
  depends: string[];
  attempts: number;
}

export interface RunDetails extends Run {
  steps: Step[];
}

export interface Pipeline {
  name: string;
  /** Such as "30 8 * * * in Asia/Shanghai". */
  schedule?: string;
  next_run?: number;
  runs: Run[];
}

export interface Activity {
  pipelines: Pipeline[];
  /** Imports, exports and others that ran by themselves. */
  commands: (Work & { command: string })[];
}
