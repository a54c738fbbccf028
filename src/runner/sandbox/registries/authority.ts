import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;
const NAME = 'CN=Steward sandbox';

interface Signer {
  readonly certificate: string;
  issue(host: string): Promise<SecureContext>;
}

/** Vouches, to sandboxes alone, for the proxy as a registry. Its key is only ever in this process's memory. */
export class Authority {
  #signer: Promise<Signer> | undefined;
  readonly #issued = new Map<string, Promise<SecureContext>>();

  /** As PEM. */
  async certificate(): Promise<string> {
    return (await this.#open()).certificate;
  }

  contextFor(host: string): Promise<SecureContext> {
    const context = this.#issued.get(host) ?? this.#open().then((signer) => signer.issue(host));
    this.#issued.set(host, context);
    return context;
  }

  #open(): Promise<Signer> {
    return (this.#signer ??= createSigner());
  }
}

async function createSigner(): Promise<Signer> {
  // Loaded late, so that only a process that needs a certificate pays for it. The second needs the first.
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const newKeys = (extractable: boolean): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(ALGORITHM, extractable, ['sign', 'verify']);
  const own = await newKeys(false);
  const common = {
    issuer: NAME,
    signingKey: own.privateKey,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
  };
  // Python's strict checks want the key identifiers and usages.
  const root = await x509.X509CertificateGenerator.create({
    ...common,
    subject: NAME,
    publicKey: own.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(own.publicKey),
    ],
  });

  async function issue(host: string): Promise<SecureContext> {
    const { publicKey, privateKey } = await newKeys(true);
    const leaf = await x509.X509CertificateGenerator.create({
      ...common,
      subject: 'CN=Read-only registry',
      publicKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(own.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' });
    return createSecureContext({ key, cert: leaf.toString('pem') });
  }
  return { certificate: root.toString('pem'), issue };
}
