import { SetupError } from './setup-error.ts';

type Environment = Readonly<Record<string, string | undefined>>;

/** The addresses that HTTP_PROXY and HTTPS_PROXY give. An empty one means no proxy. */
export function proxiesIn(env: Environment): { httpProxy: string; httpsProxy: string } {
  return { httpProxy: proxyIn(env, 'http_proxy'), httpsProxy: proxyIn(env, 'https_proxy') };
}

function proxyIn(env: Environment, name: string): string {
  const value = env[name] || env[name.toUpperCase()];
  if (!value) return '';
  // Git and curl take a bare host and port too.
  const address = value.includes('://') ? value : `http://${value}`;
  if (/^(https?|socks5?):$/.test(URL.parse(address)?.protocol ?? '')) return address;
  // The value may hold a password, so it is not repeated.
  throw new SetupError(
    'machine',
    `${name.toUpperCase()} is no address that Steward can use. Write it as http://HOST:PORT.`,
  );
}
