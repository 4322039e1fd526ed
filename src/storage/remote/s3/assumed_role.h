#pragma once

#include "storage/remote/s3/credentials.h"

namespace forage::remote {

// The keys of the role in fs.s3a.assumed.role.arn. STS is asked for them with the keys of `caller`,
// at the first use and again when half of their time has passed.
CredentialSource AssumeRole(const StoreProperties& properties, const HttpRequest& blank_request,
                            CredentialSource caller);

}  // namespace forage::remote
