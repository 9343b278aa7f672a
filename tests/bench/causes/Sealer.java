import java.security.Provider;
import java.security.Security;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** Encrypts messages, each with a provider of its own, as code that calls new BouncyCastleProvider() does. */
public class Sealer {
    static final class House extends Provider {
        House(Provider standard) {
            super("House", "1", "The standard algorithms under our own name");
            for (Service service : standard.getServices()) {
                putService(new Service(this, service.getType(), service.getAlgorithm(), service.getClassName(), null, null) {
                    @Override
                    public Object newInstance(Object parameter) throws java.security.NoSuchAlgorithmException {
                        return service.newInstance(parameter);
                    }
                });
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        long end = System.currentTimeMillis() + 1000 * Long.parseLong(System.getenv("SECS"));
        while (System.currentTimeMillis() < end) {
            Cipher cipher = Cipher.getInstance("AES", new House(Security.getProvider("SunJCE")));
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
            cipher.doFinal(new byte[4000]);
            Thread.sleep(50);
        }
    }
}
