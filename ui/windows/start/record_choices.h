// The "what to record" controls that attaching and launching share.
#pragma once

#include "ui/state/recorder_process.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>

namespace tidemark {

class RecordChoices : public QWidget {
public:
    explicit RecordChoices(bool launches);

    void fill(RecordRequest& request) const;

private:
    QComboBox* m_interval = new QComboBox;
    QCheckBox* m_pss = new QCheckBox("PSS");
    QCheckBox* m_stacks = new QCheckBox("Stacks");
    QCheckBox* m_objects = new QCheckBox("Objects");
};

/// Hides `options` until it is pressed.
QPushButton* makeOptionsToggle(const QString& name, QWidget* options);

} // namespace tidemark
