/** Runs each job in a thread of its own, whose failures go to that job's log. */
public class Batches {
    static final class Job extends ThreadGroup {
        final StringBuilder log = new StringBuilder(2000);

        Job(int number) {
            super("job " + number);
        }

        @Override
        public void uncaughtException(Thread thread, Throwable failure) {
            log.append(failure);
        }
    }

    public static void main(String[] arguments) throws Exception {
        long end = System.currentTimeMillis() + 1000 * Long.parseLong(System.getenv("SECS"));
        for (int number = 0; System.currentTimeMillis() < end; number++) {
            Job job = new Job(number);
            Thread thread = new Thread(job, () -> job.log.append("done"));
            thread.start();
            thread.join();
            Thread.sleep(5);
        }
    }
}
