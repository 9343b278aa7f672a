// The "what to record" controls that attaching and launching share.
#pragma once

#include "ui/state/recorder_process.h"

#include <QCheckBox>
#include <QComboBox>

namespace tidemark {

class RecordChoices : public QWidget {
public:
    explicit RecordChoices(bool stacksByDefault);

    void fill(RecordRequest& request) const;

private:
    QComboBox* m_interval = new QComboBox;
    QCheckBox* m_pss = new QCheckBox("PSS");
    QCheckBox* m_stacks = new QCheckBox("Stacks");
    QCheckBox* m_objects = new QCheckBox("Objects");
};

} // namespace tidemark
