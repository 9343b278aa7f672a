import java.util.ArrayList;
import java.util.List;

/** Handles 1,500 orders in 15 s. Unless told "fixed", it keeps each one: 2 MB a second. */
public class Orders {
    static final class Order {
        final byte[] lines;

        Order(byte[] lines) {
            this.lines = lines;
        }
    }

    static final List<Order> HISTORY = new ArrayList<>();
    static volatile byte[] scratch;

    static void handle(boolean fixed) {
        HISTORY.add(new Order(new byte[20_000])); // KEPT
        if (fixed && HISTORY.size() > 10) {
            HISTORY.remove(0);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int order = 0; order < 1500; order++) {
            handle(arguments[0].equals("fixed"));
            scratch = new byte[60_000];
            Thread.sleep(10);
        }
    }
}
