#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace forage {

// memcpy(), with no call for the short values that tables are mostly made of.
inline void CopyBytes(char* to, const char* from, std::size_t size) {
  if (size >= 8 && size <= 32) {  // Words that may overlap.
    const std::size_t middle = size > 16 ? 8 : 0;
    const auto copy_word = [&](std::size_t at) { std::memcpy(to + at, from + at, 8); };
    copy_word(0);
    copy_word(middle);
    copy_word(size - 8 - middle);
    copy_word(size - 8);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

// Growing bytes for inner loops. Unlike std::string, it lets callers write into spare room that
// nobody had to clear first.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { Swap(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~ByteBuffer() { std::free(data_); }

  // Room for `count` bytes at the end. Keep() then says where the written part ends.
  char* Room(std::size_t count) {
    if (capacity_ - size_ <= count) [[unlikely]] {
      Grow(count);
    }
    return data_ + size_;
  }
  void Keep(const char* end) { size_ = end - data_; }

  void Append(std::string_view bytes) {
    CopyBytes(Room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  template <typename Value>
  void AppendValue(Value value) {
    std::memcpy(Room(sizeof value), &value, sizeof value);
    size_ += sizeof value;
  }

  // Keeps the memory.
  void Truncate(std::size_t size) { size_ = size; }

  char* data() { return data_; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  std::string_view view() const { return {data_, size_}; }

 private:
  [[gnu::noinline]] void Grow(std::size_t count) {
    const std::size_t capacity = std::max(size_ + count + 1, capacity_ + capacity_ / 2);
    void* data = std::realloc(data_, capacity);
    if (data == nullptr) throw std::bad_alloc();
    data_ = static_cast<char*>(data);
    capacity_ = capacity;
  }

  void Swap(ByteBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// Reads a value from bytes of any alignment.
template <typename Value>
Value LoadUnaligned(const void* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace forage
