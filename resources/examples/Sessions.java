import java.util.HashMap;
import java.util.Map;

/** A service that forgets to close the session of each visitor whose request fails. It serves for 40 s. */
public class Sessions {
    static final class Session {
        final byte[] basket = new byte[24_000];
    }

    static final Map<Integer, Session> OPEN = new HashMap<>();
    static volatile byte[] page;

    static void serve(int visitor) {
        OPEN.put(visitor, new Session());
        page = new byte[100_000];
        if (visitor % 3 == 0) {
            return;
        }
        OPEN.remove(visitor);
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int visitor = 0; visitor < 4000; visitor++) {
            serve(visitor);
            Thread.sleep(10);
        }
    }
}
