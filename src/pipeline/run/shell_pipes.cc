#include "pipeline/run/shell_pipes.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace forage::pipeline {
namespace {

// Follows POSIX's shell grammar just far enough to know where each command starts and ends. It
// also passes over bash's [[ ]], arrays and `function`, since /bin/sh is bash on Red Hat's systems.
class PipeFinder {
 public:
  PipeFinder(std::string_view text, std::string_view before, std::string_view after)
      : text_(text), before_(before), after_(after) {}

  std::string Wrapped() {
    ReadList("");
    std::string result;
    std::size_t copied = 0;
    for (const auto& [position, insertion] : insertions_) {
      result.append(text_.substr(copied, position - copied)).append(insertion);
      copied = position;
    }
    return result.append(text_.substr(copied));
  }

 private:
  static constexpr int kNestingMax = 200;
  static constexpr std::string_view kWordEnds = " \t\n;&|()<>";

  struct HereDocument {
    std::string delimiter;
    bool strips_tabs = false;
  };

  bool AtEnd() const { return at_ >= text_.size(); }
  bool Sees(std::string_view start) const { return text_.substr(at_).starts_with(start); }
  void Advance(std::size_t bytes) { at_ = std::min(at_ + bytes, text_.size()); }

  bool Take(std::string_view start) {
    if (!Sees(start)) return false;
    Advance(start.size());
    return true;
  }

  bool TakeKeyword(std::string_view word) {
    const std::size_t end = std::min(text_.find_first_of(kWordEnds, at_), text_.size());
    return !word.empty() && text_.substr(at_, end - at_) == word && Take(word);
  }

  void SkipPast(std::string_view end) {
    at_ = std::min(text_.find(end, at_), text_.size());
    Advance(end.size());
  }

  // Call it only between words, where a # starts a comment.
  void SkipBlanks() {
    while (Take(" ") || Take("\t") || Take("\\\n")) {
    }
    if (Sees("#")) at_ = std::min(text_.find('\n', at_), text_.size());
  }

  void SkipBlankLines() {
    for (SkipBlanks(); Take("\n"); SkipBlanks()) {
      for (const HereDocument& document : std::exchange(pending_, {})) SkipBody(document);
    }
  }

  void SkipBody(const HereDocument& document) {
    while (!AtEnd()) {
      while (document.strips_tabs && Take("\t")) {
      }
      const std::string_view line = text_.substr(at_, text_.find('\n', at_) - at_);
      Advance(line.size() + 1);
      if (line == document.delimiter) return;
    }
  }

  // Reads commands up to and including `closer`: a keyword, ")", or nothing for the script's
  // end. With "esac" it also stops after a ";;", and then returns false.
  bool ReadList(std::string_view closer) {
    for (SkipBlankLines(); !AtEnd(); SkipBlankLines()) {
      if (closer == ")" ? Take(closer) : TakeKeyword(closer)) return true;
      if (closer == "esac" && (Take(";;&") || Take(";;") || Take(";&"))) return false;
      const bool is_separator = Take("||") || Take("&") || Take(";") || TakeKeyword("!") ||
                                TakeKeyword("then") || TakeKeyword("elif") || TakeKeyword("else") ||
                                TakeKeyword("do");
      if (is_separator) continue;
      const std::size_t begin = at_;
      ReadCommand();
      if (at_ == begin) at_ = text_.size();
      if (!Sees("|") || Sees("||")) continue;
      insertions_[begin].insert(0, before_);
      insertions_[at_] += after_;
      Advance(1);
    }
    return true;
  }

  void ReadNested(std::string_view closer) {
    if (++depth_ > kNestingMax) at_ = text_.size();
    if (closer == "esac") {
      ReadCase();
    } else {
      ReadList(closer);
    }
    --depth_;
  }

  void ReadCommand() {
    if (TakeKeyword("function")) {
      SkipBlanks();
      ReadWord();
      SkipBlanks();
      Take("()");
      return;  // The body follows as a command of its own.
    }
    if (Sees("((") && SkipArithmetic()) return ReadWordsAndRedirections();
    if (Take("(")) {
      ReadNested(")");
    } else if (TakeKeyword("{")) {
      ReadNested("}");
    } else if (TakeKeyword("if")) {
      ReadNested("fi");
    } else if (TakeKeyword("while") || TakeKeyword("until")) {
      ReadNested("done");
    } else if (TakeKeyword("for")) {
      SkipBlanks();
      if (!Sees("((") || !SkipArithmetic()) ReadWord();
      ReadNested("done");  // Its `in WORDS` reads like a command.
    } else if (TakeKeyword("case")) {
      ReadNested("esac");
    } else if (TakeKeyword("[[")) {
      SkipPast(" ]]");
    }
    ReadWordsAndRedirections();
  }

  void ReadCase() {
    SkipBlanks();
    ReadWord();
    SkipBlankLines();
    TakeKeyword("in");
    do {
      SkipBlankLines();
      if (TakeKeyword("esac")) return;
      Take("(");
      do {
        SkipBlanks();
        ReadWord();
        SkipBlanks();
      } while (Take("|"));
      Take(")");
    } while (!ReadList("esac"));
  }

  void ReadWordsAndRedirections() {
    for (SkipBlanks(); !AtEnd(); SkipBlanks()) {
      const std::size_t begin = at_;
      if (Take("<<<") || Take(">&") || Take("<&") || Take(">|")) continue;
      if (Take("<<")) {
        ReadDelimiter();
      } else if (Take("(")) {
        SkipBlanks();
        if (text_[begin - 1] != '=' && Take(")")) return;  // A function's name; its body follows.
        ReadNested(")");
      } else if (!Take("<") && !Take(">")) {
        ReadWord();
      }
      if (at_ == begin) return;
    }
  }

  void ReadDelimiter() {
    const bool strips_tabs = Take("-");
    SkipBlanks();
    const std::size_t begin = at_;
    ReadWord();
    std::string delimiter(text_.substr(begin, at_ - begin));
    std::erase_if(delimiter, [](char byte) { return byte == '\'' || byte == '"' || byte == '\\'; });
    pending_.push_back({std::move(delimiter), strips_tabs});
  }

  void ReadWord() {
    while (!AtEnd() && kWordEnds.find(text_[at_]) == std::string_view::npos) {
      ReadWordPart(/*is_quoted=*/false);
    }
  }

  void ReadWordPart(bool is_quoted) {
    if (!is_quoted && Take("'")) {
      SkipPast("'");
    } else if (Take("\"")) {
      ReadPartsUntil("\"", /*is_quoted=*/true);
    } else if (Take("${")) {
      ReadPartsUntil("}", is_quoted);
    } else if (Take("$")) {
      if (!(Sees("((") && SkipArithmetic()) && Take("(")) ReadSubstitution();
    } else if (Take("`")) {
      ReadBackticks();
    } else {
      Advance(Sees("\\") ? 2 : 1);
    }
  }

  void ReadPartsUntil(std::string_view closer, bool is_quoted) {
    if (++depth_ > kNestingMax) at_ = text_.size();
    while (!AtEnd() && !Take(closer)) ReadWordPart(is_quoted);
    --depth_;
  }

  // The bodies of here-documents that began before it come only after it.
  void ReadSubstitution() {
    std::vector<HereDocument> outer = std::exchange(pending_, {});
    ReadNested(")");
    pending_ = std::move(outer);
  }

  // The shell removes a level of backslashes before it parses the text between backticks, so text
  // that has such escapes is left alone.
  void ReadBackticks() {
    const std::size_t begin = at_;
    bool has_escapes = false;
    while (!AtEnd() && !Sees("`")) {
      has_escapes |= Sees("\\\\") || Sees("\\`") || Sees("\\$") || Sees("\\\"");
      Advance(Sees("\\") ? 2 : 1);
    }
    PipeFinder inner(text_.substr(begin, at_ - begin), before_, after_);
    if (!has_escapes) inner.ReadList("");
    for (const auto& [position, text] : inner.insertions_) insertions_[begin + position] = text;
    Advance(1);
  }

  // At "((". False if the two parentheses do not close together, and so open two subshells.
  bool SkipArithmetic() {
    int open = 0;
    for (std::size_t i = at_ + 1; i < text_.size(); ++i) {
      open += text_[i] == '(' ? 1 : text_[i] == ')' ? -1 : 0;
      if (open > 0) continue;
      if (!text_.substr(i).starts_with("))")) return false;
      at_ = i + 2;
      return true;
    }
    return false;
  }

  const std::string_view text_;
  const std::string_view before_;
  const std::string_view after_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::vector<HereDocument> pending_;  // Those whose bodies start on the next line.
  std::map<std::size_t, std::string> insertions_;
};

}  // namespace

std::string WrapPipeWriters(std::string_view script, std::string_view before,
                            std::string_view after) {
  return PipeFinder(script, before, after).Wrapped();
}

}  // namespace forage::pipeline
