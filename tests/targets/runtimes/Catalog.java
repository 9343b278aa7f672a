import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps as many objects as its argument says. It answers each line of its input with the longest time, in seconds, for
 * which a ticking thread was held up since the line before. The line "drop" also lets the objects go.
 */
public class Catalog {
    record Product(Date added) {}

    static Map<String, Product> products = new HashMap<>();
    static final AtomicLong LONGEST = new AtomicLong();

    static void tick() {
        for (long last = System.nanoTime(); ; ) {
            java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
            long now = System.nanoTime();
            LONGEST.accumulateAndGet(now - last, Math::max);
            last = now;
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < Integer.parseInt(arguments[0]) / 5; i++) {
            products.put("product " + i, new Product(new Date(i)));
        }
        System.gc();
        Thread ticker = new Thread(Catalog::tick);
        ticker.setDaemon(true);
        ticker.start();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("drop")) {
                products = null;
            }
            System.out.println(LONGEST.getAndSet(0) / 1e9);
        }
    }
}
