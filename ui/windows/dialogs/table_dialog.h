// Asks what a table does not say about itself, and shows what the answer would make of it.
#pragma once

#include "model/formats/import/import.h"

#include <QString>

class QWidget;

namespace tidemark {

void askAboutTable(QWidget* parent, const QString& path, const Ambiguity& doubt,
                   const std::function<void(const ImportOptions&)>& answered);

} // namespace tidemark
