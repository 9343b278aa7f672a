import java.util.ArrayList;
import java.util.List;

/** Two threads keep 3 MB a second each, for 10 s: in a thread-local list, a local list and a local object. */
public class Workers {
    static final ThreadLocal<List<byte[]>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    static volatile int kept;

    static class Inbox {
        final List<byte[]> letters = new ArrayList<>();
    }

    static void work() {
        Inbox inbox = new Inbox();
        List<byte[]> done = new ArrayList<>();
        for (int job = 0; job < 1000; job++) {
            CONTEXT.get().add(new byte[10_000]);
            done.add(new byte[10_000]);
            inbox.letters.add(new byte[10_000]);
            java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
        }
        kept = done.size() + inbox.letters.size();
    }

    public static void main(String[] arguments) {
        for (int number = 1; number <= 2; number++) {
            new Thread(Workers::work, "worker-" + number).start();
        }
    }
}
