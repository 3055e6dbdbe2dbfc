/** Proxies on loopback. Whatever host they are asked for, they connect only to the port of one mock. */
import { once } from 'node:events';
import { createServer, request, type IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { Certificate } from './certificates';

export async function startHttpProxy(port: number, certificate?: Certificate) {
  const server = certificate ? createTlsServer(certificate) : createServer();
  const note = ({ method, url, headers }: IncomingMessage) =>
    proxy.asked.push(
      [method === 'CONNECT' ? url : new URL(url!).origin, headers['proxy-authorization']].join(' ').trim(),
    );
  server.on('connect', (incoming: IncomingMessage, socket: Duplex) => {
    note(incoming);
    if (proxy.refuses) return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnel(socket, port);
  });
  server.on('request', (incoming, response) => {
    note(incoming);
    const [{ method, headers }, { pathname, search }] = [incoming, new URL(incoming.url!)];
    const forwarded = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    pipeline(incoming, forwarded, () => {});
  });
  const proxy = { host: await listen(server), asked: [] as string[], refuses: false };
  return proxy;
}

/** Takes only requests by name. It asks for a password if the client has one. */
export async function startSocksProxy(port: number) {
  const asked: string[] = [];
  const server = createTcpServer(async (socket) => {
    const [greeting] = (await once(socket, 'data')) as [Buffer];
    const hasPassword = greeting.subarray(2).includes(2);
    socket.write(Buffer.from([5, hasPassword ? 2 : 0]));
    if (hasPassword) {
      const [login] = (await once(socket, 'data')) as [Buffer];
      asked.push(`${login.subarray(2, 2 + login[1])}:${login.subarray(3 + login[1])}`);
      socket.write(Buffer.from([1, 0]));
    }
    const [message] = (await once(socket, 'data')) as [Buffer];
    asked.push(`${message.subarray(5, -2)}:${message.readUInt16BE(message.length - 2)}`);
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    tunnel(socket, port);
  });
  return { host: await listen(server), asked };
}

function tunnel(socket: Duplex, port: number) {
  pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
}

async function listen(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
