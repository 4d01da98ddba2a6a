import { type Command, Option } from 'commander';

export function addCertificateOptions(command: Command): Command {
  return command
    .option('--tls-cert <file>', 'serve this PEM certificate, and reload it when it changes')
    .option('--tls-key <file>', 'the private key of --tls-cert')
    .addOption(
      new Option(
        '--managed-tls <name>',
        'in a cluster: keep certificates for Service <name> in Secret <name>-tls, and their CA in the webhook configurations <name>',
      ).conflicts(['tlsCert', 'tlsKey']),
    )
    .addOption(
      new Option('--write-ca <file>', 'write the CA of the throwaway certificate to this file').conflicts([
        'tlsCert',
        'tlsKey',
        'managedTls',
      ]),
    );
}
