#include "formats/orc/orc_input.h"

#include <orc/Exceptions.hh>

#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/byte_buffer.h"
#include "storage/file_system.h"

namespace forage {
namespace {

// liborc takes several buffers for each stream of each stripe. A thread keeps those that it frees,
// since malloc() is slow to give and take back blocks of that size.
class ReusingOrcPool : public orc::MemoryPool {
 public:
  char* malloc(std::uint64_t size) override {
    // liborc allocates whatever a damaged length asks for, and never checks for failure.
    constexpr std::uint64_t kAllocationMaxBytes = 2ULL << 30;
    if (size > kAllocationMaxBytes) throw orc::ParseError("a batch needs over 2 GB");
    const std::size_t rounded = IsKept(size) ? std::bit_ceil(size) : size;
    if (char* const kept = IsKept(size) ? Kept().Take(rounded) : nullptr) return kept;
    char* const block = static_cast<char*>(::operator new(kHeaderBytes + rounded));
    std::memcpy(block, &rounded, sizeof rounded);
    return block + kHeaderBytes;
  }

  void free(char* memory) override {
    if (memory == nullptr) return;
    const auto size = LoadUnaligned<std::size_t>(memory - kHeaderBytes);
    if (!IsKept(size) || !Kept().Add(memory, size)) ::operator delete(memory - kHeaderBytes);
  }

 private:
  static constexpr std::size_t kHeaderBytes = 16;  // It holds the size, and keeps the alignment.
  static constexpr int kBlockBitsMax = 18;

  class KeptBlocks {
   public:
    ~KeptBlocks() {
      for (const std::vector<char*>& blocks : by_size_) {
        for (char* const memory : blocks) ::operator delete(memory - kHeaderBytes);
      }
    }

    char* Take(std::size_t size) {
      std::vector<char*>& blocks = by_size_[std::countr_zero(size)];
      if (blocks.empty()) return nullptr;
      bytes_ -= size;
      char* const memory = blocks.back();
      blocks.pop_back();
      return memory;
    }

    bool Add(char* memory, std::size_t size) {
      constexpr std::size_t kBytesMax = 12 << 20;
      if (bytes_ + size > kBytesMax) return false;
      by_size_[std::countr_zero(size)].push_back(memory);
      bytes_ += size;
      return true;
    }

   private:
    std::array<std::vector<char*>, kBlockBitsMax + 1> by_size_;
    std::size_t bytes_ = 0;
  };

  static bool IsKept(std::size_t size) { return size >= 1024 && size <= 1 << kBlockBitsMax; }
  static KeptBlocks& Kept() {
    thread_local KeptBlocks blocks;
    return blocks;
  }
};

class OrcInput : public orc::InputStream {
 public:
  explicit OrcInput(std::string_view bytes) : whole_(bytes) {}
  explicit OrcInput(const InputFile& file) : file_(&file) {
    // One read of a small file costs less than one for each stream.
    constexpr std::int64_t kSmallFileBytes = 128 << 10;
    if (file.size_bytes() > kSmallFileBytes) return;
    buffer_.reserve(file.size_bytes());
    ReadFile(buffer_.data(), file.size_bytes(), 0);
    whole_ = {buffer_.data(), static_cast<std::size_t>(file.size_bytes())};
    file_ = nullptr;
  }

  std::uint64_t getLength() const override {
    return file_ != nullptr ? file_->size_bytes() : whole_.size();
  }
  std::uint64_t getNaturalReadSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void read(void* into, std::uint64_t size, std::uint64_t offset) override {
    if (offset > getLength() || size > getLength() - offset) ThrowEnded();
    if (file_ != nullptr) return ReadFile(static_cast<char*>(into), size, offset);
    whole_.copy(static_cast<char*>(into), size, offset);
  }

 private:
  [[noreturn]] static void ThrowEnded() { throw orc::ParseError("it ends too early"); }

  void ReadFile(char* into, std::size_t size, std::uint64_t offset) const {
    if (file_->ReadAt(static_cast<std::int64_t>(offset), {into, size}) != size) ThrowEnded();
  }

  const InputFile* file_ = nullptr;  // Null if all of its bytes are in memory.
  orc::DataBuffer<char> buffer_{OrcPool()};
  std::string_view whole_;
  std::string name_ = "the file";
};

}  // namespace

orc::MemoryPool& OrcPool() {
  static ReusingOrcPool pool;
  return pool;
}

std::unique_ptr<orc::Reader> OpenOrcFile(const InputFile& file, const std::string& tail) {
  orc::ReaderOptions options;
  options.setMemoryPool(OrcPool()).setSerializedFileTail(tail);
  auto reader = orc::createReader(std::make_unique<OrcInput>(file), options);
  std::uint64_t rows = 0;
  for (std::uint64_t index = 0; index < reader->getNumberOfStripes(); ++index) {
    const auto stripe = reader->getStripe(index);
    if (std::cmp_less(stripe->getOffset(), file.size_bytes())) rows += stripe->getNumberOfRows();
  }
  if (rows != reader->getNumberOfRows() || !std::in_range<std::int64_t>(rows)) {
    throw orc::ParseError("its row counts disagree");
  }
  return reader;
}

std::unique_ptr<orc::Reader> OpenOrcBytes(std::string_view bytes) {
  return orc::createReader(std::make_unique<OrcInput>(bytes),
                           orc::ReaderOptions().setMemoryPool(OrcPool()));
}

bool HoldsOrcKind(const orc::Type& type, orc::TypeKind kind) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (HoldsOrcKind(*type.getSubtype(i), kind)) return true;
  }
  return type.getKind() == kind;
}

}  // namespace forage
