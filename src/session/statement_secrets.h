#pragma once

#include "base/secret_mask.h"
#include "hiveql/statements/variables.h"

namespace forage {

// Throws if the statement would put a secret variable's value in the catalog, as a view's text or a
// table's property. Everyone who can read the catalog could read it there.
void RefuseStoredSecrets(const hiveql::Substitution& filled);

// The error with *** for the mask's secrets. A caret under a quoted line stays at its character.
Error WithoutSecrets(const Error& error, const SecretMask& mask);

}  // namespace forage
