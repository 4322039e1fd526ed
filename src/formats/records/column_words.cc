#include "formats/records/column_words.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/infer/symbols.h"

namespace forage {
namespace {

constexpr std::string_view kColumnNouns =
    "account action addr address age alias amount answer area author body brand caption category "
    "cd channel city class code color colour comment comments company content country county "
    "currency customer date day department dept desc description destination district domain dt "
    "email employee event field file filename firstname fullname gender genre group host hostname "
    "id ip item key keyword kind label lang language lastname level link location login message "
    "mobile month msg name names nickname nm note notes number owner password path phone price "
    "product province qty quantity question reason region remark remarks role score sentence sex "
    "sku source state status street subject summary surname tag tags target team tel term text "
    "time timestamp title topic type uid unit url user userid username uuid val value version word "
    "year zip";
// These may come before a noun.
constexpr std::string_view kColumnQualifiers = "e first full given home job last mail order postal";
constexpr std::string_view kChineseColumnNouns =
    "名称 姓名 名字 用户名 昵称 编号 编码 代码 序号 账号 单号 学号 工号 号码 手机号 证号 电话 邮箱 "
    "地址 "
    "城市 省份 国家 区县 性别 民族 年龄 部门 职位 职务 类型 类别 分类 状态 等级 级别 标题 内容 "
    "描述 "
    "说明 备注 标签 来源 日期 时间 金额 数量 价格 品牌 作者 问题 答案 关键词";

std::set<std::string> WordSet(std::string_view words) {
  const std::vector<std::string> list = Split(words, ' ');
  return {list.begin(), list.end()};
}

// In lower case. A word ends at a space, _ or -, and before a capital, as in cityName.
std::vector<std::string> WordsOfName(std::string_view text) {
  std::string spaced;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_gap = text[at] == ' ' || text[at] == '_' || text[at] == '-';
    if (!is_gap && !IsLetterSymbol(text[at])) return {};
    if (at > 0 && text[at - 1] >= 'a' && text[at] <= 'Z') spaced += ' ';
    spaced += is_gap ? ' ' : text[at];
  }
  std::vector<std::string> words = Split(ToLower(spaced), ' ');
  std::erase(words, "");
  return words;
}

}  // namespace

bool IsColumnWord(std::string_view text) {
  static const std::set<std::string> kNouns = WordSet(kColumnNouns);
  static const std::set<std::string> kQualifiers = WordSet(kColumnQualifiers);
  static const std::set<std::string> kChinese = WordSet(kChineseColumnNouns);
  constexpr std::size_t kChineseQualifierBytes = 6;  // Two characters.
  if (kChinese.contains(std::string(text)) ||
      (text.size() > kChineseQualifierBytes &&
       kChinese.contains(std::string(text.substr(kChineseQualifierBytes))))) {
    return true;
  }
  const std::vector<std::string> words = WordsOfName(text);
  if (words.empty()) return false;
  // In "Kansas City" or page_view_event, the last word alone shows nothing.
  const std::string& last = words.back();
  const bool is_identifier = text.find_first_of(" -") == std::string_view::npos;
  if (is_identifier && (last == "id" || last == "name" || last == "code" || last == "type"))
    return true;
  return (kNouns.contains(last) || last == "mail") && std::ranges::all_of(words, [](auto& word) {
           return kNouns.contains(word) || kQualifiers.contains(word);
         });
}

}  // namespace forage
