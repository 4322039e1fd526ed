#include "pipeline/run/step_log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/console.h"
#include "base/text.h"

namespace forage::pipeline {
namespace {

constexpr std::size_t kLogHeadBytes = 1 << 20;
constexpr std::size_t kLogTailBytes = 64 << 10;

}  // namespace

StepLog::StepLog(const std::filesystem::path& file, std::string label, SecretMask mask)
    : file_(file.empty() ? Descriptor() : Descriptor::Open(file)),
      label_(std::move(label)),
      mask_(std::move(mask)) {}

void StepLog::AddOutput(std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    AddLine(std::exchange(open_line_, {}).append(bytes.substr(0, end)));
    bytes.remove_prefix(end + 1);
  }
  open_line_ += bytes;
  if (open_line_.size() <= 2 * kLogTailBytes) return;
  // The end stays open, since a secret may have begun in it.
  const std::string masked = mask_.Masked(std::move(open_line_));
  open_line_ = masked.substr(masked.size() / 2);
  AddLine(masked.substr(0, masked.size() / 2));
}

// A line of `set -x` is a command. It shows the secrets that a script reads from a file, or that
// are in a script which the step calls. Any other line may be prose or data, so it teaches nothing.
std::string StepLog::WithoutSecrets(std::string line) {
  line = mask_.Masked(std::move(line));
  if (!line.starts_with('+')) return SecretMask().HideCredentials(line);
  mask_.AddShellScript(line);
  return mask_.Masked(mask_.Hide(line));
}

void StepLog::AddLine(std::string line) {
  line = WithoutSecrets(std::move(line));
  if (!label_.empty()) PrintMessage(fmt::format("{} | {}", label_, line));
  line += '\n';
  if (written_bytes_ < kLogHeadBytes) {
    Write(line);
    written_bytes_ += line.size();
  } else {
    unwritten_bytes_ += line.size();
  }
  if (tail_.size() > 2 * kLogTailBytes) tail_.erase(0, tail_.find('\n', kLogTailBytes) + 1);
  tail_ += line;
}

void StepLog::AddNote(std::string_view text) {
  if (!open_line_.empty()) AddLine(std::exchange(open_line_, {}));
  if (unwritten_bytes_ > tail_.size()) {
    const auto left_out = static_cast<std::int64_t>(unwritten_bytes_ - tail_.size());
    Write(fmt::format("-- {} of output are left out\n", HumanBytes(left_out)));
  }
  Write(tail_.substr(tail_.size() - std::min(tail_.size(), std::exchange(unwritten_bytes_, 0))));
  Write(fmt::format("-- {}\n", mask_.Masked(std::string(text))));
}

std::string StepLog::Tail(int lines) const {
  std::vector<std::string> all = Split(tail_, '\n');
  std::erase(all, "");
  return Join({all.end() - std::min<std::ptrdiff_t>(lines, std::ssize(all)), all.end()}, "\n");
}

// A full disk costs the log, not the step.
void StepLog::Write(std::string_view text) const {
  for (ssize_t count = 0; file_.IsOpen() && !text.empty(); text.remove_prefix(count)) {
    count = write(file_.number(), text.data(), text.size());
    if (count <= 0) return;
  }
}

}  // namespace forage::pipeline
