#include <cstdlib>

void* volatile pluginBlock;

extern "C" void from_plugin() {
    pluginBlock = std::malloc(8000);
}
