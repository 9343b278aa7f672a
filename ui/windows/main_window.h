// The window: the start page, one run or a comparison, with the menus that lead from one to the other.
#pragma once

#include "model/formats/export.h"
#include "ui/windows/compare_view.h"
#include "ui/windows/run_view.h"
#include "ui/windows/start_page.h"

#include <QMainWindow>
#include <QProgressBar>
#include <QStackedWidget>

namespace tidemark {

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Opens a run here, or in a new window if this one is watching a recording. Returns the window used.
    MainWindow& open(const QString& path, bool awaited = false, const ImportOptions& import = {});
    void record(const RecordRequest& request);
    /// Here, or in a new window if this one is watching a recording.
    void compare(std::vector<SideRequest> sides);
    /// Compares the files with what is open, or with each other. A lone file is opened.
    void compareWith(const QStringList& paths);
    /// A further window, which deletes itself when closed.
    static MainWindow& another();

    /// Null on the start page.
    RunSession* session() const { return m_session.get(); }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    // main_window_menus.cpp
    void buildMenus();
    QList<QAction*> buildFileMenu(QMenu& menu);
    void buildViewMenu(QMenu& menu);
    template <typename Perform>
    QAction* add(QMenu* menu, const char* name, const QString& text, const QKeySequence& keys, const Perform& perform);
    QWidget* makeWaitingPage();
    void updateControls();
    void showTimelineMenu(QPoint position, Time time, const Marker* mark);
    void showHelp();

    bool live() const { return m_session && m_session->live(); }
    void closeRun();
    void showRun();
    void report(const QString& problem);
    StartPage& showStartPage();
    void addMarkAt(Time time);

    // main_window_files.cpp
    void chooseFiles(const QString& title, const std::function<void(const QStringList&)>& then);
    void compareSelection();
    void saveAs(const std::function<void(MainWindow&)>& then = {});
    void exportPicture();
    void exportData(const Exporter& exporter);
    void copyReport();
    void send(const char* action, const std::function<void()>& then = {});

    QStackedWidget* m_pages = new QStackedWidget;
    StartPage* m_start = new StartPage;
    QWidget* m_waiting = nullptr;
    QProgressBar* m_progress = new QProgressBar;
    QLabel* m_recording = plainLabel({}, "alarm");
    QLabel* m_file = plainLabel({}, "muted");
    QList<QAction*> m_runActions;
    QList<QAction*> m_liveActions;
    QAction* m_endTarget = nullptr;
    QAction* m_startStacks = nullptr;
    QMenu* m_mprofMenu = nullptr;
    std::unique_ptr<RunSession> m_session;
    std::unique_ptr<RunView> m_view;
    std::unique_ptr<CompareView> m_comparison;
    std::optional<TimeRange> m_firstRange;
    QAction* m_export = nullptr;
    bool m_mayClose = false;
};

} // namespace tidemark
