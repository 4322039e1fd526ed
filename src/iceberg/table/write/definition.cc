#include "iceberg/table/write/definition.h"
