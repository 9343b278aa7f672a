// The start page's list: what is growing now, and then what is largest.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/service_watch.h"

#include <QPushButton>

namespace tidemark {

/// A row's key is its PID, and its payload its name. The chosen row carries the Attach button.
class ServiceList : public KeyedTree {
    Q_OBJECT

public:
    ServiceList();

    /// With a `wanted` text or with `all`, single processes and tiny ones are listed too.
    void show(const std::vector<WatchedService>& services, const QString& wanted, bool all);
    /// One row, for whatever was typed.
    void showRemote(const QString& wanted, const QString& host);
    /// Moves the choice to the best match.
    void chooseBest(const QString& wanted);
    /// Null if none is chosen.
    const QTreeWidgetItem* chosen() const { return selectedItems().value(0); }

Q_SIGNALS:
    void attachRequested();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    void fitColumns();
    void placeButton();

    QPushButton* m_attach = nullptr;
    bool m_hasUnits = false;
};

} // namespace tidemark
