// The window: the start page, one run or a comparison, with the menus that lead from one to the other.
#pragma once

#include "model/formats/export/export.h"
#include "ui/windows/compare_view.h"
#include "ui/windows/fleet_view.h"
#include "ui/windows/run_view.h"
#include "ui/windows/sidebar.h"
#include "ui/windows/start/start_page.h"

#include <QMainWindow>
#include <QProgressBar>
#include <QStackedWidget>

namespace tidemark {

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// A recording that the window was showing goes on. With `awaited`, a recorder is about to create the file.
    void open(const QString& path, bool awaited = false, const ImportOptions& import = {});
    /// With `before`, the new run is compared with that one as it fills.
    void record(const RecordRequest& request, const QString& before = {});
    void compare(std::vector<SideRequest> sides, const std::string& awaited = {});
    /// Shows which of these runs of one service differ.
    void rank(const QStringList& paths);
    /// Three dumps or more make a timeline, and more runs than one chart can show are ranked. Anything else is for
    /// compareWith().
    void openTogether(const QStringList& paths);
    /// Compares the files with what is open, or with each other. A lone file is opened.
    void compareWith(const QStringList& paths);
    /// A further window, which deletes itself when closed.
    static MainWindow& another();

    /// Null on the start page.
    RunSession* session() const { return m_session.get(); }

protected:
    void closeEvent(QCloseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    // main_window_menus.cpp
    void buildMenus();
    void buildFileMenu(QMenu& menu);
    void buildRecordMenu(QMenu& menu);
    void buildViewMenu(QMenu& menu);
    template <typename Perform>
    QAction* add(QMenu* menu, const char* name, const QString& text, const QKeySequence& keys, const Perform& perform);
    QWidget* makeWaitingPage();
    void updateControls();
    void showStatus(QLabel& label, const QString& text);
    void showTimelineMenu(QPoint position, Time time, const Marker* mark);
    void showHelp();

    // main_window_recording.cpp
    /// The runs on the screen that are being recorded.
    QStringList livePaths() const;
    void send(const char* action, const QStringList& paths, const std::function<void()>& then = {});
    void takeNextStep();
    void recordAgain(NextStep step);
    void repeat(const std::shared_ptr<RecordRequest>& request, const QString& before);
    void findLine();

    void connectSidebar();
    void present(Screen& screen);
    void closeRun();
    void showProgress(int percent);
    void showRun();
    void report(const QString& problem);
    /// For a few seconds, beside the menus.
    void say(const QString& text);
    StartPage& showStartPage();
    void addMarkAt(Time time);

    // main_window_files.cpp
    void chooseFiles(const QString& title, const std::function<void(const QStringList&)>& then);
    void compareSelection();
    void saveAs(const std::function<void()>& then = {});
    void exportPicture();
    void exportPage();
    void exportData(const Exporter& exporter);
    void copyReport();

    Sidebar* m_sidebar = nullptr;
    QAction* m_showRuns = nullptr;
    QStackedWidget* m_pages = new QStackedWidget;
    StartPage* m_start = new StartPage;
    QWidget* m_waiting = nullptr;
    QProgressBar* m_progress = new QProgressBar;
    QLabel* m_recording = plainLabel({}, "alarm");
    QLabel* m_message = plainLabel({}, "muted");
    QTimer m_messageTime;
    QList<QAction*> m_runActions;
    QList<QAction*> m_liveActions;
    QList<QAction*> m_runButtons; ///< In the banner, from right to left.
    QAction* m_compare = nullptr;
    QAction* m_again = nullptr;
    QAction* m_endTarget = nullptr;
    QAction* m_startStacks = nullptr;
    QAction* m_stacksButton = nullptr;
    QMenu* m_mprofMenu = nullptr;
    std::unique_ptr<RunSession> m_session;
    std::unique_ptr<RunView> m_view;
    std::unique_ptr<CompareView> m_comparison;
    std::unique_ptr<FleetView> m_fleet;
    std::optional<TimeRange> m_firstRange;
    QAction* m_export = nullptr; ///< It opens the menu of exports.
    bool m_mayClose = false;
    /// By the run's path. Only here, in memory, are the variables that the user typed.
    QMap<QString, RecordRequest> m_requests;
    QStringList m_recorded; ///< The runs whose recorders this window started, while those run.
    Errands m_errands;
};

} // namespace tidemark
