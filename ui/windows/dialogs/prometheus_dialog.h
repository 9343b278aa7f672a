// Asks for a Prometheus server, a query and a range, and saves the answer as a run.
#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace tidemark {

void askPrometheus(QWidget* parent, const std::function<void(const QString& path)>& imported);

} // namespace tidemark
