// The scenes that show runs side by side, overlaid, or as a difference.
#pragma once

#include "model/analysis/compare/comparison.h"
#include "ui/state/scene.h"

namespace tidemark {

enum class CompareMode { SideBySide, Overlay, Difference };

struct ComparedScenes {
    std::vector<std::shared_ptr<const Scene>> scenes; ///< Two for side by side, else one.
    std::vector<TimeMap> maps;                        ///< From each scene's time to the common axis.

    /// A viewport on the common axis, as one scene needs it.
    Viewport viewportFor(std::size_t scene, Viewport common) const;
    Viewport commonViewport(std::size_t scene, Viewport own) const;
};

/// Only an overlay shows more than the first two sides.
ComparedScenes comparedScenes(std::span<const Side> sides, const SceneOptions& options, const Alignment& alignment,
                              CompareMode mode);

} // namespace tidemark
