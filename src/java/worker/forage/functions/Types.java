package forage.functions;

import forage.worker.Failure;
import forage.worker.Type;
import forage.worker.Type.Kind;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector.PrimitiveCategory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.BaseCharTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.DecimalTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.ListTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.MapTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.PrimitiveTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.StructTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;

/** Between the types of columns and Hive's. A primitive kind has the name of Hive's category. */
final class Types {
  private Types() {}

  static TypeInfo toHive(Type type) {
    List<TypeInfo> children = new ArrayList<>();
    type.children.forEach(child -> children.add(toHive(child)));
    switch (type.kind) {
      case DECIMAL:
        return TypeInfoFactory.getDecimalTypeInfo(type.size, type.scale);
      case VARCHAR:
        return TypeInfoFactory.getVarcharTypeInfo(type.size);
      case CHAR:
        return TypeInfoFactory.getCharTypeInfo(type.size);
      case LIST:
        return TypeInfoFactory.getListTypeInfo(children.get(0));
      case MAP:
        return TypeInfoFactory.getMapTypeInfo(children.get(0), children.get(1));
      case STRUCT:
        return TypeInfoFactory.getStructTypeInfo(type.names, children);
      default:
        PrimitiveCategory category = PrimitiveCategory.valueOf(type.kind.name());
        return TypeInfoFactory.getPrimitiveTypeInfo(
            PrimitiveObjectInspectorUtils.getTypeEntryFromPrimitiveCategory(category).typeName);
    }
  }

  static Type fromHive(TypeInfo info) {
    if (info instanceof DecimalTypeInfo) {
      DecimalTypeInfo decimal = (DecimalTypeInfo) info;
      return new Type(Kind.DECIMAL, decimal.precision(), decimal.scale());
    }
    if (info instanceof ListTypeInfo) {
      return new Type(Kind.LIST).with("", fromHive(((ListTypeInfo) info).getListElementTypeInfo()));
    }
    if (info instanceof MapTypeInfo) {
      MapTypeInfo map = (MapTypeInfo) info;
      return new Type(Kind.MAP)
          .with("", fromHive(map.getMapKeyTypeInfo()))
          .with("", fromHive(map.getMapValueTypeInfo()));
    }
    if (info instanceof StructTypeInfo) {
      List<String> names = ((StructTypeInfo) info).getAllStructFieldNames();
      List<TypeInfo> fields = ((StructTypeInfo) info).getAllStructFieldTypeInfos();
      Type struct = new Type(Kind.STRUCT);
      for (int i = 0; i < names.size(); i++) {
        struct.with(names.get(i), fromHive(fields.get(i)));
      }
      if (!names.isEmpty()) {
        return struct;
      }
    }
    if (info instanceof PrimitiveTypeInfo) {
      int length = info instanceof BaseCharTypeInfo ? ((BaseCharTypeInfo) info).getLength() : 0;
      for (Kind kind : Kind.values()) {
        if (kind.name().equals(((PrimitiveTypeInfo) info).getPrimitiveCategory().name())) {
          return new Type(kind, length, 0);
        }
      }
    }
    throw new Failure("its result's type, " + info.getTypeName() + ", is not supported", "");
  }
}
