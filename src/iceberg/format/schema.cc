#include "iceberg/format/schema.h"
