#include "connectors/mysql/binlog/events/held_events.h"

#include <algorithm>
#include <ranges>

namespace forage::binlog {
namespace {

constexpr std::size_t kHeldTailBytesMax = 1 << 20;

struct HeldHeader {
  std::uint32_t body_bytes;
  std::uint32_t seconds;
  std::uint16_t flags;
  std::uint16_t type;
};

}  // namespace

void HeldEvents::Add(const Event& event) {
  tail_.AppendValue(HeldHeader{static_cast<std::uint32_t>(event.body.size()), event.seconds,
                               event.flags, static_cast<std::uint16_t>(event.type)});
  tail_.Append(event.body);
  if (tail_.size() < kHeldTailBytesMax) return;
  if (!file_) file_ = std::make_unique<UnnamedFile>(scratch_folder_);
  file_->Append(std::as_bytes(std::span(tail_.view())));
  tail_.Truncate(0);
}

void HeldEvents::SetSavepoint(std::string name) {
  savepoints_.emplace_back(std::move(name), Size());
}

bool HeldEvents::RollBackTo(const std::string& name) {
  const auto latest_first = std::views::reverse(savepoints_);
  const auto found = std::ranges::find(latest_first, name, [](const auto& at) { return at.first; });
  if (found == latest_first.end()) return false;
  const std::size_t begin = found->second;
  savepoints_.erase(found.base(), savepoints_.end());
  while (!undone_.empty() && undone_.back().begin >= begin) undone_.pop_back();
  undone_.push_back({begin, Size()});
  return true;
}

bool HeldEvents::Next(Event& event) {
  while (read_offset_ < Size()) {
    while (next_undone_ < undone_.size() && undone_[next_undone_].end <= read_offset_)
      ++next_undone_;
    const bool is_undone =
        next_undone_ < undone_.size() && undone_[next_undone_].begin <= read_offset_;
    const auto header = LoadUnaligned<HeldHeader>(Read(sizeof(HeldHeader)).data());
    event = {.type = static_cast<EventType>(header.type),
             .flags = header.flags,
             .seconds = header.seconds,
             .body = Read(header.body_bytes)};
    if (!is_undone || event.IsStatement()) return true;
  }
  return false;
}

// An event lies wholly in the file or wholly in the tail.
std::string_view HeldEvents::Read(std::size_t size) {
  const std::size_t offset = std::exchange(read_offset_, read_offset_ + size);
  if (offset >= FileBytes()) return tail_.view().substr(offset - FileBytes(), size);
  char* room = read_buffer_.Room(size);
  file_->ReadAt(offset, std::as_writable_bytes(std::span(room, size)));
  return {room, size};
}

}  // namespace forage::binlog
