// The live process tree of the start page. It says beforehand what cannot be recorded for the chosen process.
#pragma once

#include "model/system/process_list.h"
#include "ui/panels/keyed_tree.h"
#include "ui/state/latest_job.h"
#include "ui/windows/start/record_choices.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <deque>

namespace tidemark {

class AttachForm : public QWidget {
    Q_OBJECT

public:
    AttachForm();

    /// Another machine's processes are not listed, so the search field then takes a PID or a name.
    void setRemote(bool remote);

Q_SIGNALS:
    void requested(const tidemark::RecordRequest& request);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void scan();
    void showProcesses();
    void examineChosen();
    void attach(bool asAdministrator);
    int chosenPid() const;

    QLineEdit* m_search = new QLineEdit;
    KeyedTree* m_tree = new KeyedTree("Running processes",
                                      {"Process", ">PID", ">RSS", ">With children", ">Lately", "User", "*Command"});
    RecordChoices* m_choices = new RecordChoices(false);
    QCheckBox* m_follow = new QCheckBox("Follow restarts");
    QLabel* m_limits;
    QPushButton* m_attach = new QPushButton("Attach");
    QPushButton* m_elevate = new QPushButton("Attach as administrator…");
    std::vector<RunningProcess> m_processes;
    std::map<int, std::string> m_userNames;
    /// The RSS of each process in the last scans, by PID and start time.
    std::map<std::pair<int, std::uint64_t>, std::deque<Bytes>> m_history;
    bool m_remote = false;
    QTimer m_rescan;
    LatestJob m_scanJob;
    LatestJob m_examineJob;
};

} // namespace tidemark
