#include "model/core/version.h"

namespace tidemark {

const char* version() {
    return TIDEMARK_VERSION;
}

} // namespace tidemark
