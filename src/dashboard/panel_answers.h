#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "base/settings.h"
#include "dashboard/data/cache.h"
#include "dashboard/data/query_queue.h"
#include "dashboard/data/reader.h"
#include "dashboard/data/selection.h"

namespace forage::dashboard {

// One panel as one visitor asks for it.
struct PanelQuestion {
  std::string name;  // Differs between panels, and between versions of the file.
  const Panel& panel;
  Limits limits;
  std::chrono::seconds refresh;
  Values values;
  Wishes wishes;
  std::int64_t page = 1;
};

// Runs panels' queries, a few at a time. Safe from any thread.
class PanelAnswers {
 public:
  PanelAnswers(const Settings& settings, AnswerCache& cache);

  // As the front end's Result.
  SharedContent Rows(const PanelQuestion& question);
  // The rows of every page.
  Reply Csv(const PanelQuestion& question);

 private:
  // The queue remembers by `work` whether it was slow.
  void WithReader(const PanelQuestion& question, const std::string& work,
                  const std::function<void(QueryReader&)>& use);
  Answer ReadRows(const PanelQuestion& question, QueryReader& reader);
  std::int64_t CountRows(const PanelQuestion& question, QueryReader& reader, const Slice& slice);

  Settings settings_;
  AnswerCache& cache_;
  QueryQueue queue_;
};

}  // namespace forage::dashboard
