import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Asks a supplier for quotes, with an hour's patience. Most requests fail at once. */
public class Quotes {
    public static void main(String[] arguments) throws Exception {
        long end = System.currentTimeMillis() + 1000 * Long.parseLong(System.getenv("SECS"));
        for (int request = 1; System.currentTimeMillis() < end; request++) {
            CompletableFuture<String> quote = new CompletableFuture<String>().orTimeout(1, TimeUnit.HOURS);
            if (request % 4 == 0) {
                quote.complete("quote " + request);
            } else {
                quote.completeExceptionally(new IllegalStateException("no stock for request " + request));
            }
            if (request % 10 == 0) {
                Thread.sleep(10);
            }
        }
    }
}
