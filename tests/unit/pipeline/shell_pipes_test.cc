#include "pipeline/run/shell_pipes.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"

namespace forage::pipeline {
namespace {

std::string Unmarked(const std::string& marked) {
  return ReplaceAll(ReplaceAll(marked, "«", ""), "»", "");
}

TEST(ShellPipes, WrapsEachWriterAndNothingElse) {
  for (const std::string marked : {
           "«a »| «b »| c",
           "a && ! «X=1 b 2>&1 »|\n  # c | d\n  «e»|f || g & h",
           "echo 'a | b' \"c | d\" e\\|f >|g ${h:-i|j} $((1 | (2))) k#l # m | n",
           "«{ «a »| b; } >c »| «( d ) »| e",
           "«if «a»|b; then «c»|d; elif e; then f; else «g»|h; fi »| i",
           "«for done in if \"$(«a»|b)\"; do «c»|d; done »| while read e; do «f»|g; done",
           "«for x do «a»|b; done»|c; echo done fi } esac; «d»|e",
           "«case $a in (b|c) «d»|e;; f | g) ;;\n *) «h»|i\nesac »| j",
           "x=$(case a in b|c) «d»|e;; esac); y=`«f»|g`; «h»|i",
           "f() { «a»|b; }\ng ( )\n( «c»|d )\nfunction h { «e»|f; }",
           "«cat <<A <<-'B' »| c\nd | e'\nA\n\tf | g\n\tB\n«h»|i",
           "«cat <<A »|\nb | c\nA\nd",
           "[[ a =~ (b|c) ]] && d=(e f) && ((g | h)) && «i <(«j»|k) <<<l »| m",
           "«echo \"${a:-'}\" \\\n b »| c",
           "«a »| b\n) c | d",
       }) {
    EXPECT_EQ(WrapPipeWriters(Unmarked(marked), "«", "»"), marked);
  }
}

TEST(ShellPipes, OnlyAddsPairsToAnyText) {
  const std::vector<std::string> pieces =
      Split("a, ,|,||,&,;,;;,\n,(,),((,{ ,},$(,${,`,',\",\\,#,<<,if ,fi,case ,in ,esac,for ", ',');
  std::mt19937 random(22);
  for (int round = 0; round < 20'000; ++round) {
    std::string script;
    for (auto count = random() % 30; count > 0; --count) script += pieces[random() % pieces.size()];
    const std::string wrapped = WrapPipeWriters(script, "[", "]");
    ASSERT_EQ(ReplaceAll(ReplaceAll(wrapped, "[", ""), "]", ""), script);
    ASSERT_EQ(std::ranges::count(wrapped, '['), std::ranges::count(wrapped, ']')) << script;
  }
  const std::string deep = std::string(10'000, '"') + Join(std::vector<std::string>(9999), "$( ");
  EXPECT_EQ(WrapPipeWriters(deep, "[", "]"), deep);
}

}  // namespace
}  // namespace forage::pipeline
