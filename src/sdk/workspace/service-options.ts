import * as z from "zod";
import { FIRST_UNPRIVILEGED_PORT } from "./hosts.js";

/** A database from the programs on this machine, or a bash command that stays running and listens on `port`. */
export type Service = "postgres" | "redis" | "mysql" | { run: string; port: number };

export type DatabaseName = Extract<Service, string>;

export const USUAL_PORTS: Record<DatabaseName, number> = { postgres: 5432, redis: 6379, mysql: 3306 };

export const portOf = (service: Service): number =>
  typeof service === "string" ? USUAL_PORTS[service] : service.port;

export const scriptShape = z.string().regex(/^[^\0]*$/, "A command cannot hold a NUL character");

const PORT_ADVICE = `Give the port that the service listens on, from ${FIRST_UNPRIVILEGED_PORT} to 65535`;

const service = z.union(
  [
    z.enum(["postgres", "redis", "mysql"]),
    z.strictObject({
      run: scriptShape.min(1),
      port: z.int().min(FIRST_UNPRIVILEGED_PORT, PORT_ADVICE).max(65_535, PORT_ADVICE),
    }),
  ],
  "A service is postgres, redis, mysql (which MariaDB serves too), or { run: COMMAND, port: NUMBER }",
);

export const servicesShape = z.array(service).superRefine((services, context) => {
  const ports = services.map(portOf);
  for (const [index, port] of ports.entries()) {
    if (ports.indexOf(port) === index) continue;
    const message = `Two services would listen on port ${port}. Remove one, or give it another port`;
    context.addIssue({ code: "custom", path: [index], message });
  }
});
