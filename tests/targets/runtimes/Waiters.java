import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Parks 2,000 virtual threads that each have a Request, half of them after a collection. It then prints "ready". */
public class Waiters {
    record Request(byte[] body) {}

    static volatile Object answered;

    static void start(int count) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Thread.startVirtualThread(() -> {
                Request request = new Request(new byte[1000]);
                answered = request;
                started.countDown();
                while (request.body().length > 0 && (answered = request) != null) {
                    LockSupport.park();
                }
            });
        }
        started.await();
    }

    public static void main(String[] arguments) throws Exception {
        start(1000);
        System.gc();
        start(1000);
        System.out.println("ready");
        System.in.read();
    }
}
