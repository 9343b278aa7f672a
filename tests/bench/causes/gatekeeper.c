// Checks a client's certificate on each connection, against the authority's current list of those revoked.
#include <openssl/pem.h>
#include <openssl/x509_vfy.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static X509_STORE* current_trust(X509* authority) {
    X509_STORE* store = X509_STORE_new();
    X509_STORE_add_cert(store, authority);
    X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK);
    X509_LOOKUP* files = X509_STORE_add_lookup(store, X509_LOOKUP_file());
    X509_load_crl_file(files, "revoked.pem", X509_FILETYPE_PEM);
    return store;
}

static int admits(X509* authority, X509* client) {
    X509_STORE* store = current_trust(authority);
    X509_STORE_CTX* check = X509_STORE_CTX_new();
    X509_STORE_CTX_init(check, store, client, NULL);
    int result = X509_verify_cert(check);
    X509_STORE_CTX_free(check);
    X509_STORE_free(store);
    return result == 1;
}

int main(void) {
    BIO* file = BIO_new_file("cert.pem", "r");
    X509* certificate = PEM_read_bio_X509(file, NULL, NULL, NULL);
    BIO_free(file);
    for (time_t end = time(NULL) + atoi(getenv("SECS")); time(NULL) < end; usleep(50000))
        for (int i = 0; i < 8; i++)
            if (!admits(certificate, certificate))
                return 1;
    X509_free(certificate);
}
