import { describe, expect, it } from 'vitest';
import { readContainer, readScript, summary } from './support.js';

const read = (script, env?) => summary(readScript(script, env));

describe('probes', () => {
  const PROBES = [
    ['nslookup db', 'record db'],
    ['nslookup -type=a db.shop.svc.cluster.local > /dev/null 2>&1', 'record db.shop.svc.cluster.local'],
    ['host -t A db', 'record db'],
    ['getent hosts db', 'address db'],
    ['getent ahostsv4 DB', 'address db'],
    ['ping -c 1 -W 2 db', 'address db'],
    ['[ -n "$(dig +short db.shop.svc)" ]', 'record db.shop.svc'],
    ['dig +short +search db | grep -q .', 'record db'],
    ['nc -z db 5432', 'connection db'],
    ['/bin/nc -zvw3 db 5432', 'connection db'],
    ['nc -w 1 db 5432 </dev/null', 'connection db'],
    ['timeout 2 busybox nc db 5432', 'connection db'],
    ['echo ruok | nc db 2181 | grep imok', 'connection db'],
    ['curl -fsS --max-time 2 -o /dev/null http://db:8080/health', 'connection db'],
    ['curl -s -u "$USER:$PASSWORD" -H "Accept: a/b" https://user@db/_cluster/health?wait=1', 'connection db'],
    ['[ "$(curl -s -o /dev/null -w "%{http_code}" db:9200)" = 200 ]', 'connection db'],
    ['curl -s db:9200/_cluster/health | grep -q green', 'connection db'],
    ['wget -q -T 2 -O- http://db/ready', 'connection db'],
    ['wget --spider -S db:80 2>&1 | grep "HTTP/1.1 200"', 'connection db'],
    ['pg_isready -h db -p 5432 -U $USER', 'connection db'],
    ['pg_isready --host=db', 'connection db'],
    ['PGPASSWORD=$PASSWORD psql -h db -U app -c "select 1"', 'connection db'],
    ['mysqladmin ping -hdb --silent', 'connection db'],
    ['mysqladmin ping -h db -uroot -pchangeme', 'connection db'],
    ['mysql -p -h db -e quit', 'connection db'],
    ['psql -h db -Pformat=html -c "select 1"', 'connection db'],
    ['redis-cli -h db ping | grep PONG', 'connection db'],
    ['mongosh --host db --eval "db.runCommand({ping: 1})"', 'connection db'],
    ['(echo > /dev/tcp/db/5432) 2>/dev/null', 'connection db'],
    ['timeout 1 bash -c "cat < /dev/null > /dev/tcp/db/5432"', 'connection db'],
  ];

  it.each(PROBES)('%s', (probe, wait) => {
    expect(read(`until ${probe}; do echo waiting; sleep 2; done`)).toEqual([wait]);
    expect(read(`while ! ${probe}\ndo\n  sleep 2\ndone\necho up`)).toEqual([wait]);
    expect(read(`while true; do if ${probe}; then break; fi; sleep 1; done`)).toEqual([wait]);
  });

  it.each([
    ['dig succeeds when there is no such name', 'dig db'],
    ['another name server', 'nslookup db 10.0.0.2'],
    ['another name server for dig', '[ -n "$(dig +short @10.0.0.2 db)" ]'],
    ['the members of a replica set', 'mongosh --host rs0/mongo-0.mongo:27017 --eval 1'],
    ['UDP', 'nc -zu db 53'],
    ['a proxy', 'curl -x proxy:3128 http://db'],
    ['a given address', 'curl --resolve db:80:10.0.0.1 http://db'],
    ['an address', 'nc -z 10.0.0.1 80'],
    ['a pipeline whose last stage succeeds', 'nslookup db | tail -1'],
    ['either of two hosts', 'nc -z db 5432 || nc -z replica 5432'],
    ['a host that is not known', 'nc -z $HOST 5432'],
    ['a default for a variable that the image may set', 'nc -z ${HOST:-db} 5432'],
    ['a program that is not known', 'check-database db'],
  ])('gives no wait for %s', (_, probe) => {
    expect(read(`until ${probe}; do sleep 1; done`)).toEqual([]);
  });

  it('gives no wait where a proxy is set', () => {
    expect(read('until curl db; do sleep 1; done', { http_proxy: 'http://proxy:3128' })).toEqual([]);
  });
});

describe('giving up', () => {
  const counting = (then) =>
    `i=0; until nc -z db 5432; do i=$((i+1)); if [ $i -ge 30 ]; then ${then}; fi; sleep 1; done`;

  it.each([
    counting('exit 1'),
    'for i in 1 2 3; do nc -z db 5432 && exit 0; sleep 1; done; exit 1',
    'for i in $(seq 1 60); do if nc -z db 5432; then exit 0; fi; sleep 1; done; echo "gave up"; exit 1',
    'for i in {1..100}; do sleep 1; nc -z db 5432 && exit 0; done; exit 1',
    'for ((i = 0; i < 20; i++)); do nc -z db 5432 && break; done; [ $i -lt 20 ]',
    'n=10; while [ $n -gt 0 ]; do nc -z db 5432 && break; n=`expr $n - 1`; done; [ $n -gt 0 ] || exit 1',
    'up=false; for i in $(seq 30); do nc -z db 5432 && up=true && break; done; if [ "$up" != true ]; then exit 1; fi',
    'timeout 60 sh -c "until nc -z db 5432; do sleep 1; done"',
    'set -e; timeout 60 sh -c "until nc -z db 5432; do sleep 1; done"; echo up',
    'set -euo pipefail; nc -z db 5432 | tee /dev/null; echo up',
    'nc -z db 5432',
    'wait-for-it.sh db:5432',
    './wait-for-it.sh -h db -p 5432 -t 0 -- echo up',
    '/wait-for-it.sh db:5432 --strict --timeout=30 -- echo up',
    'wait-for db:5432 -- echo up',
    'dockerize -wait tcp://db:5432 -timeout 60s',
  ])('by failing is still stuck: %s', (script) => {
    expect(read(script)).toEqual(['connection db']);
  });

  it.each([
    counting('break'),
    counting('exit 0'),
    'for i in 1 2 3; do nc -z db 5432 && break; sleep 1; done',
    'i=0; while ! nc -z db 5432 && [ $i -lt 5000 ]; do i=$((i+1)); done',
    'until nc -z db 5432 || [ $SECONDS -gt 60 ]; do sleep 1; done',
    'end=$(($(date +%s) + 60)); until nc -z db 5432; do [ $(date +%s) -gt $end ] && break; done',
    'until nc -z db 5432; do [ -f /tmp/skip ] && break; done',
    'timeout 60 sh -c "until nc -z db 5432; do sleep 1; done" || true',
    'timeout 60 sh -c "until nc -z db 5432; do sleep 1; done"; echo done',
    'nc -z db 5432; echo checked',
    'wait-for-it.sh db:5432 -- echo up',
    'until nc -z db 5432; do sleep 1; done &',
    'if [ "$WAIT" = yes ]; then until nc -z db 5432; do sleep 1; done; fi',
    'case $HOSTNAME in *-0) exit 0;; esac; until nc -z db 5432; do sleep 1; done',
    'while nc -z db 5432; do sleep 1; done',
    'false; for i in 1; do [ $? -ne 0 ] && exit 0; done; nc -z db 5432',
    'set -e; up=$(nc -z db 5432; echo $?)',
  ])('and going on is fine: %s', (script) => {
    expect(read(script)).toEqual([]);
  });
});

describe('hosts', () => {
  const own = (fieldPath) => ({ fieldRef: { fieldPath } });

  it.each([
    ['$HOST', { HOST: 'db' }, 'db'],
    ['"${HOST}.shop"', { HOST: 'db' }, 'db.shop'],
    ['${HOST:-other}', { HOST: 'db' }, 'db'],
    ['$(HOST)', { NAME: 'db', HOST: '$(NAME).shop' }, 'db.shop'],
    ['$(hostname).db', {}, '{hostname}.db'],
    ['$HOSTNAME.db', {}, '{hostname}.db'],
    ['`hostname -f`', {}, '{fqdn}'],
    ['$POD.db.$(NS).svc', { POD: own('metadata.name'), NS: own('metadata.namespace') }, '{pod}.db.{namespace}.svc'],
    ['db.$(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace).svc', {}, 'db.{namespace}.svc'],
  ])('%s', (host, env, expected) => {
    expect(read(`until nslookup ${host}; do sleep 1; done`, env)).toEqual([`record ${expected}`]);
  });

  it('takes none from a Secret', () => {
    const env = { HOST: { secretKeyRef: { name: 'db', key: 'host' } } };
    expect(read('until nslookup $HOST; do sleep 1; done', env)).toEqual([]);
  });

  it('takes PGHOST', () => {
    expect(read('until pg_isready; do sleep 1; done', { PGHOST: 'db' })).toEqual(['connection db']);
  });

  it('follows functions, lists and comments', () => {
    const script = `#!/bin/sh
      # until nslookup commented; do sleep 1; done
      await() { local host=$1; until nc -z "$host" "$2"; do sleep 1; done; }
      cat <<TEXT
      until nslookup quoted; do sleep 1; done
TEXT
      for peer in $PEERS; do await $peer 80; done
      await cache \\
        6379`;
    expect(read(script, { PEERS: 'a b' })).toEqual(['connection a', 'connection b', 'connection cache']);
  });

  it.each([
    [{ command: ['/bin/bash', '-ec'], args: ['until nc -z db 1; do :; done'] }],
    [{ args: ['sh', '-c', 'until nc -z db 1; do :; done'] }],
    [{ command: ['sh', '-c', 'until nc -z "$1" 1; do :; done', 'sh', 'db'] }],
    [{ command: ['/usr/bin/env', 'HOST=db', 'bash', '-o', 'pipefail', '-c', 'until nc -z $HOST 1; do :; done'] }],
    [{ command: ['wait-for-it', '$(HOST):5432'], env: [{ name: 'HOST', value: 'db' }] }],
  ])('reads the command %j', (container) => {
    expect(summary(readContainer(container))).toEqual(['connection db']);
  });
});

describe('never exiting', () => {
  it.each([
    'sleep infinity',
    'sleep 9999999999',
    'echo started; exec tail -f /dev/null',
    'tail -F /var/log/app.log',
    'while true; do sync-files; sleep 60; done',
    'set -e; while :; do sync-files; sleep 60; done',
    'until false; do sleep 1; done',
    'sleep infinity & wait',
    'nginx -g "daemon off;"',
    'python3 -m http.server 8080',
    '/cloud-sql-proxy --port 5432 project:region:db',
  ])('%s', (script) => {
    expect(read(script)).toEqual(['never exits']);
  });

  it.each([
    'sleep 3600',
    'sleep $TIME',
    'sleep infinity &',
    'tail -n 5 /var/log/app.log',
    'tail -f /var/log/app.log | grep -q ready',
    'tail -f /var/log/app.log || true',
    'tail --pid=$! -f /dev/null',
    'timeout 5 sleep infinity; echo done',
    'while true; do migrate && break; done',
    'while read line; do echo $line; done < /etc/list',
    'nginx -t -g "daemon off;"',
    'exit 1',
  ])('is not said of %s', (script) => {
    expect(read(script)).toEqual([]);
  });
});

describe('a script that cannot be followed', () => {
  const WAIT = 'until nslookup db; do sleep 1; done';

  it.each([
    'until nslookup db; do sleep 1',
    `echo "unclosed; ${WAIT}`,
    `eval "$SETUP"; ${WAIT}`,
    `trap 'exit 0' EXIT; ${WAIT}`,
    `(sleep 60; kill $PPID) & ${WAIT}`,
    '. /lib.sh; until nslookup db; do retry_or_finish; done',
    `echo 10.0.0.1 db >> /etc/hosts; ${WAIT}`,
    `kubectl apply -f /db.yaml; ${WAIT}`,
    `${WAIT} # ${'x'.repeat(17_000)}`,
  ])('gives nothing: %#', (script) => {
    expect(read(script)).toEqual([]);
  });

  it('gives nothing for a script in a file, or in another language', () => {
    expect(summary(readContainer({ command: ['sh', '/wait.sh', 'db'] }))).toEqual([]);
    expect(summary(readContainer({ command: ['python', '-c', 'while True: pass'] }))).toEqual([]);
  });
});
