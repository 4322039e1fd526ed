// Makes a shared library quicker to load, in place:  prelink LIBRARY [UNUSED]
//
// The loader searches every loaded library for each symbol that a library names, even for its own.
// This binds a library to its own functions and virtual tables, as -Bsymbolic would have done.
// Imports whose names match the regular expression UNUSED are bound to abort(), so that the
// libraries which define them need not be loaded.

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <regex>
#include <span>
#include <stdexcept>
#include <string_view>

namespace {

// The kinds of relocation that store an address.
#if defined(__x86_64__)
constexpr std::uint32_t kAbsolute = R_X86_64_64;
constexpr std::uint32_t kGlobalData = R_X86_64_GLOB_DAT;
constexpr std::uint32_t kRelative = R_X86_64_RELATIVE;
#elif defined(__aarch64__)
constexpr std::uint32_t kAbsolute = R_AARCH64_ABS64;
constexpr std::uint32_t kGlobalData = R_AARCH64_GLOB_DAT;
constexpr std::uint32_t kRelative = R_AARCH64_RELATIVE;
#endif

class Library {
 public:
  explicit Library(const char* path) {
    void* mapped = mmap(nullptr, std::filesystem::file_size(path), PROT_READ | PROT_WRITE,
                        MAP_SHARED, open(path, O_RDWR), 0);
    if (mapped == MAP_FAILED) throw std::runtime_error("it cannot be changed");
    bytes_ = static_cast<char*>(mapped);
    const auto& header = *static_cast<const Elf64_Ehdr*>(mapped);
    sections_ = {reinterpret_cast<const Elf64_Shdr*>(bytes_ + header.e_shoff), header.e_shnum};
    const auto table = std::ranges::find(sections_, SHT_DYNSYM, &Elf64_Shdr::sh_type);
    if (table == sections_.end()) throw std::runtime_error("it is no shared library");
    symbols_ = Entries<Elf64_Sym>(*table);
    names_ = bytes_ + sections_[table->sh_link].sh_offset;
  }

  void Bind(const std::optional<std::regex>& unused) const {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA) continue;
      for (Elf64_Rela& relocation : Entries<Elf64_Rela>(section)) {
        const std::uint32_t kind = ELF64_R_TYPE(relocation.r_info);
        if (kind != kAbsolute && kind != kGlobalData) continue;
        const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
        if (IsOwnAndConstant(symbol)) {
          relocation.r_info = ELF64_R_INFO(0, kRelative);
          relocation.r_addend += static_cast<std::int64_t>(symbol.st_value);
        } else if (unused && symbol.st_shndx == SHN_UNDEF &&
                   std::regex_search(Name(symbol), *unused)) {
          relocation.r_info = ELF64_R_INFO(IndexOfAbort(), kind);
        }
      }
    }
  }

 private:
  template <typename Entry>
  std::span<Entry> Entries(const Elf64_Shdr& section) const {
    return {reinterpret_cast<Entry*>(bytes_ + section.sh_offset), section.sh_size / sizeof(Entry)};
  }

  const char* Name(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }

  // A variable is left to the loader, since all libraries must agree on one copy of it.
  bool IsOwnAndConstant(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx == SHN_UNDEF) return false;
    const std::string_view name = Name(symbol);
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC || name.starts_with("_ZTV") ||
           name.starts_with("_ZTI") || name.starts_with("_ZTS");
  }

  std::size_t IndexOfAbort() const {
    const auto found = std::ranges::find_if(
        symbols_, [&](const Elf64_Sym& each) { return std::string_view(Name(each)) == "abort"; });
    if (found == symbols_.end()) throw std::runtime_error("it does not import abort()");
    return static_cast<std::size_t>(found - symbols_.begin());
  }

  char* bytes_ = nullptr;
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> symbols_;
  const char* names_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  try {
    Library(argv[1]).Bind(argc > 2 ? std::optional(std::regex(argv[2])) : std::nullopt);
  } catch (const std::exception& error) {
    std::cerr << "prelink: " << argv[1] << ": " << error.what() << "\n";
    return 1;
  }
}
