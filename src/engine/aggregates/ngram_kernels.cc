#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/frames.h"
#include "engine/kernels/elements.h"

namespace forage::engine {
namespace {

// Counts the runs of words that fit a context, by the words that fill its gaps. Each value is an
// array of sentences, and must outlive it.
class NgramCounter {
 public:
  struct Options {
    std::vector<std::optional<std::string>> context;
    std::size_t wanted = 0;
    bool operator==(const Options&) const = default;
  };
  static constexpr bool kRemovesAny = true;

  // The second argument is a length, or an array of words with NULL for each gap.
  static Options OptionsOf(const KernelCall& call, Row row) {
    constexpr std::int64_t kWordsMax = 10'000;
    if (call.in[2].Integer(row) < 1) throw Error({.cause = "ask for at least 1 n-gram"});
    Options options{.wanted = static_cast<std::size_t>(call.in[2].Integer(row))};
    const VectorReader& shape = call.in[1];
    if (shape.kind() == TypeKind::kArray) {
      const VectorReader& words = shape.children()[0];
      for (const Row word : shape.Elements(row)) {
        options.context.emplace_back();
        if (!words.IsNull(word)) options.context.back() = words.Text(word);
      }
    } else if (shape.Integer(row) > 0 && shape.Integer(row) <= kWordsMax) {
      options.context.resize(shape.Integer(row));
    }
    if (std::ranges::all_of(options.context, [](const auto& word) { return word.has_value(); })) {
      throw Error({.cause = "an n-gram needs from 1 to 10,000 words to find",
                   .fix = "give ngrams() such a length, or context_ngrams() an array with a NULL"});
    }
    return options;
  }

  explicit NgramCounter(Options options) : options_(std::move(options)) {}

  void Add(const VectorReader& texts, Row row) { CountText(texts, row, 1); }
  void Remove(const VectorReader& texts, Row row) { CountText(texts, row, -1); }

  void Write(VectorWriter& out, Row row) {
    if (counts_.empty()) return out.SetNull(row);
    if (ranking_.empty()) {
      for (const Entry& entry : counts_) ranking_.insert(&entry);
    }
    const std::size_t size = std::min(options_.wanted, ranking_.size());
    Row next = out.SetElements(row, size);
    std::vector<VectorWriter>& fields = out.children()[0].children();
    for (const Entry* entry : ranking_ | std::views::take(size)) {
      SetTextArray(fields[0], next, entry->first);
      fields[1].Set(next++, entry->second);
    }
  }

 private:
  using Ngram = std::vector<std::string_view>;
  using Entry = std::pair<const Ngram, double>;

  // Equal counts go by their words.
  struct IsCommoner {
    bool operator()(const Entry* a, const Entry* b) const {
      return std::tie(b->second, a->first) < std::tie(a->second, b->first);
    }
  };

  void CountText(const VectorReader& texts, Row row, int change) {
    const VectorReader& sentences = texts.children()[0];
    for (const Row sentence : texts.Elements(row)) {
      if (sentences.IsNull(sentence)) continue;
      const RowRange words = sentences.Elements(sentence);
      for (Row first = *words.begin(); first + options_.context.size() <= *words.end(); ++first) {
        if (ReadNgram(sentences.children()[0], first)) CountNgram(change);
      }
    }
  }

  bool ReadNgram(const VectorReader& words, Row at) {
    ngram_.clear();
    for (const std::optional<std::string>& fixed : options_.context) {
      if (words.IsNull(at) || (fixed && *fixed != words.Text(at))) return false;
      if (!fixed) ngram_.push_back(words.Text(at));
      ++at;
    }
    return true;
  }

  void CountNgram(int change) {
    const auto entry = counts_.try_emplace(ngram_).first;
    const bool is_ranked = !ranking_.empty();
    ranking_.erase(&*entry);
    entry->second += change;
    if (entry->second == 0) {
      counts_.erase(entry);
    } else if (is_ranked) {
      ranking_.insert(&*entry);
    }
  }

  Options options_;
  Ngram ngram_;
  std::map<Ngram, double> counts_;
  std::set<const Entry*, IsCommoner> ranking_;  // Empty until a result is wanted.
};

constexpr auto kNgramKernels = std::to_array<Kernel>({
    {"ngrams", AccumulateLists<NgramCounter, 3>},
    {"ngrams_over", AccumulateFrames<NgramCounter, 3>, true},
});

}  // namespace

std::span<const Kernel> NgramKernels() { return kNgramKernels; }

}  // namespace forage::engine
