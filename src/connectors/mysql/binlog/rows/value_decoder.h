#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "connectors/mysql/binlog/rows/table_map.h"
#include "connectors/mysql/charset.h"
#include "connectors/mysql/innodb/packed_moments.h"
#include "types/column_builder.h"

namespace forage::binlog {

// The zone in which a plain import shows a TIMESTAMP. Only a table that has one asks for it.
using ZoneSource = std::function<const innodb::ZoneOffsets&()>;

// Turns a column's logged values into those that a plain import gives, or throws as that does.
// It leaves checking UTF-8 to the caller.
class ValueDecoder {
 public:
  // The two must match, and the definition must outlive it.
  ValueDecoder(const ColumnDefinition& defined, const MappedColumn& mapped, const ZoneSource& zone);

  void Append(std::string_view value, ColumnBuilder& out) {
    switch (form_) {
      case Form::kBytes:
        return out.AppendBytes(value);
      case Form::kSame32:
        return out.Append(LoadUnaligned<std::uint32_t>(value.data()));
      case Form::kSame64:
        return out.Append(LoadUnaligned<std::uint64_t>(value.data()));
      case Form::kDecimal:
        return out.Append(innodb::UnpackDecimal(value, decimal_));
      case Form::kDateTime:
        return moments_.AppendDateTime(value, out);
      case Form::kOther:
        return AppendOther(value, out);
    }
  }

  // What an INSERT that left the column out has stored. Throws if only the server knows.
  void AppendDefault(ColumnBuilder& out);

  // For a column of the key. When the clocks go back, two of its TIMESTAMPs give the same value.
  void RefuseRepeatedTimes() { refuses_repeated_times_ = true; }

  std::int64_t zero_dates() const { return moments_.zero_dates(); }

 private:
  // The common ones, which take few instructions.
  enum class Form : std::uint8_t { kBytes, kSame32, kSame64, kDecimal, kDateTime, kOther };

  Form ChooseForm() const;
  void AppendOther(std::string_view value, ColumnBuilder& out);
  void AppendTimestamp(std::string_view value, ColumnBuilder& out);
  void AppendText(std::string_view value, ByteBuffer& out);
  void AppendString(std::string_view value, ByteBuffer& out);
  bool TryAppendLiteral(ColumnBuilder& out);

  const ColumnDefinition* defined_;
  ColumnType type_;
  innodb::DecimalShape decimal_;
  std::shared_ptr<mysql::Charset> charset_;  // Null where the bytes stay as they are.
  const innodb::ZoneOffsets* zone_ = nullptr;
  innodb::MomentDecoder moments_;
  Form form_;
  bool refuses_repeated_times_ = false;
};

}  // namespace forage::binlog
