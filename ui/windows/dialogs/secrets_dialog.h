// Asks for what was masked in a command, so that it can be run again.
#pragma once

#include <QWidget>
#include <functional>

namespace tidemark {

/// Calls `then` with the whole command, unless the user cancels.
void askForSecrets(QWidget* parent, const std::vector<std::string>& command,
                   std::function<void(std::vector<std::string>)> then);

} // namespace tidemark
