import { z } from "davit/provider";

/** The short names that gcloud and Terraform take, where they differ from the end of the scope's URL. */
const ALIASES = new Map(Object.entries({
  "cloud-source-repos": "source.full_control",
  "cloud-source-repos-ro": "source.read_only",
  "compute-ro": "compute.readonly",
  "compute-rw": "compute",
  "logging-write": "logging.write",
  "monitoring-read": "monitoring.read",
  "monitoring-write": "monitoring.write",
  "service-control": "servicecontrol",
  "service-management": "service.management.readonly",
  "sql": "sqlservice",
  "sql-admin": "sqlservice.admin",
  "storage-full": "devstorage.full_control",
  "storage-ro": "devstorage.read_only",
  "storage-rw": "devstorage.read_write",
  "trace": "trace.append",
  "useraccounts-ro": "cloud.useraccounts.readonly",
  "useraccounts-rw": "cloud.useraccounts",
  "userinfo-email": "userinfo.email",
}));

/** An OAuth scope, as its URL. */
export const scope = z.string().min(1)
  .refine((name) => !["default", "gke-default"].includes(name), "Stands for several scopes in gcloud. List them")
  .overwrite((name) =>
    name.startsWith("https://") ? name : `https://www.googleapis.com/auth/${ALIASES.get(name) ?? name}`
  );
