tidemark_target(plot QT LINKS state QCustomPlotQt6::QCustomPlotQt6 Qt6::Svg)
