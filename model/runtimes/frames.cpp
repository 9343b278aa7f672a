#include "model/runtimes/frames.h"

#include "model/core/text.h"
#include "model/runtimes/native/frames.h"
#include "model/runtimes/runtimes.h"

#include <algorithm>

namespace tidemark {

SourceFrame classed(SourceFrame frame) {
    frame.shortName = frame.function;
    frame.shortFile = baseName(frame.file);
    frame.library = baseName(frame.module);
    if (!frame.managed)
        native::classFrame(frame);
    else if (frame.file.starts_with(kStandardLibrary))
        frame.whose = FrameClass::Plumbing;
    const std::size_t package = frame.managed ? frame.file.rfind("/" + frame.module + "/") : std::string::npos;
    // A script may lie in a folder of its own name, which makes that no package.
    if (package != std::string::npos && frame.shortFile.substr(0, frame.shortFile.rfind('.')) != frame.module)
        frame.shortFile = frame.file.substr(package + 1);
    for (const RuntimeKind& kind : runtimeKinds())
        if (kind.classFrame && frame.whose != FrameClass::Plumbing)
            kind.classFrame(frame);
    return frame;
}

} // namespace tidemark
