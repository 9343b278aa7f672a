tidemark_target(panels QT ROOMS LINKS state Qt6::Svg)
