#include "connectors/http/web_input.h"

#include <fmt/format.h>

#include "connectors/http/endpoint.h"
#include "connectors/http/paging.h"

namespace forage::http {
namespace {

class WebRead : public RecordRead, PageReader {
 public:
  WebRead(const Settings& settings, const WebRequest& web, const RecordRequest& records,
          const ReadPlan& plan)
      : RecordRead(settings, NameOfEndpoint(web), records, plan), web_(web) {}

 private:
  void ReadDocuments() override {
    notes_ = FetchPages(web_, request_.options.records_path, scratch_, *this);
  }

  InputSurvey Take(RecordInput page, std::optional<RecordFormat> named) override {
    // Taken as CSV, a line of complaint would pass for a header.
    Recognize(page, named, RecordFormat::kJson);
    InputSurvey survey = Add(page);
    // Only a bare object, or an empty reply, has no envelope.
    const bool is_the_end = survey.records == 0 && web_.paging.end_status == 200;
    if (has_met_array_ && survey.envelope.empty() && !is_the_end) {
      throw Error({page.name,
                   fmt::format("it is {} where earlier pages were arrays, so may be an error",
                               survey.records > 0 ? "an object" : "empty"),
                   survey.records > 0
                       ? "see what the server says on this page, or try later"
                       : "try again, or add --end-status 200 if this is how the pages end"});
    }
    has_met_array_ = has_met_array_ || !survey.envelope.empty();
    return survey;
  }

  InputSurvey Inspect(RecordInput page, std::optional<RecordFormat> named) override {
    Recognize(page, named, RecordFormat::kJson);
    return Survey(page);
  }

  const WebRequest& web_;
  bool has_met_array_ = false;
};

class WebInput : public Input {
 public:
  WebInput(WebRequest web, RecordRequest records)
      : web_(std::move(web)), records_(std::move(records)) {
    try {
      facts_ = records_.Facts(NameOfEndpoint(web_), "a web address", IdentityOfEndpoint(web_));
    } catch (const Error&) {
      // A pipeline is checked where its {env:NAME} need not be set. Open() reports the fault.
      facts_ = records_.Facts("a web address", "a web address", "");
    }
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    return std::make_unique<WebRead>(warehouse.settings(), web_, records_, plan);
  }

 private:
  const WebRequest web_;
  const RecordRequest records_;
};

}  // namespace

std::unique_ptr<Input> NewInput(WebRequest request, RecordRequest records) {
  return std::make_unique<WebInput>(std::move(request), std::move(records));
}

}  // namespace forage::http
