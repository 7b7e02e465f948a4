"""Route 53. moto accepts records that clash and applies half of a bad batch, so the records are kept here."""

from typing import Any, Iterator
from uuid import uuid4

from call import Call, refuse
from services import Service

SAME = ("Name", "Type", "SetIdentifier")


def records(zone: Any) -> dict[tuple, dict]:
    if not hasattr(zone, "records"):
        built_in = [{"Name": spelled(zone.name), "Type": type, "TTL": 900, "ResourceRecords": [{"Value": "ns."}]} for type in ("NS", "SOA")]
        zone.records = {key_of(each): each for each in built_in}
    return zone.records


def spelled(name: str) -> str:
    return name.lower().replace("*", "\\052").removesuffix(".") + "."


def key_of(record: dict) -> tuple:
    return tuple(record.get(field, "") for field in SAME)


def inventory(backend: Any) -> Iterator[str]:
    for zone in backend.zones.values():
        yield f"hosted-zone {zone.id}"
        yield from (" ".join(["dns-record", zone.id, *filter(None, key)]) for key in list(records(zone))[2:])


route53 = Service("route53", is_global=True, inventory=inventory)


def zone_of(call: Call) -> Any:
    id = call.get("HostedZoneId") or call["Id"]
    zone = call.backend("route53").zones.get(id)
    refuse(not zone, "NoSuchHostedZone", f"No hosted zone found with ID: {id}", 404)
    return zone


@route53.before("CreateHostedZone")
def reference_is_new(call: Call) -> None:
    used = [zone.caller_reference for zone in call.backend("route53").zones.values()]
    refuse(call["CallerReference"] in used, "HostedZoneAlreadyExists", "The caller reference was used before", 409)


@route53.before("DeleteHostedZone")
def zone_is_empty(call: Call) -> None:
    refuse(len(records(zone_of(call))) > 2, "HostedZoneNotEmpty", "The hosted zone contains resource records")


@route53.answers("ListResourceRecordSets")
def list_records(call: Call) -> dict:
    start = tuple(call.get(f"StartRecord{field}", "") for field in ("Name", "Type", "Identifier"))
    rest = [record for key, record in sorted(records(zone_of(call)).items()) if key >= start]
    size = call.conditions.get("paging", {}).get("size", 300)
    output = {"ResourceRecordSets": rest[:size], "IsTruncated": len(rest) > size, "MaxItems": str(size)}
    if len(rest) > size:
        output |= zip(("NextRecordName", "NextRecordType", "NextRecordIdentifier"), map(rest[size].get, SAME))
    return output


@route53.answers("ChangeResourceRecordSets")
def change_records(call: Call) -> dict:
    zone, changes = zone_of(call), call["ChangeBatch"]["Changes"]
    after, sent = dict(records(zone)), []
    for change in changes:
        action, record = change["Action"], change["ResourceRecordSet"]
        record["Name"] = spelled(record["Name"])
        if target := record.get("AliasTarget"):
            target["DNSName"] = spelled(target["DNSName"])
        values = [each["Value"] for each in record.get("ResourceRecords", [])]
        sent += values * (2 if action == "UPSERT" else 1)
        fault = fault_of(zone, after, action, record, values)
        refuse(fault, "InvalidChangeBatch", f"[Tried to {action.lower()} resource record set [name='{record['Name']}', type='{record['Type']}'] but {fault}]")
        if action == "DELETE":
            del after[key_of(record)]
        else:
            after[key_of(record)] = record
    refuse(len(sent) > 1000 or len("".join(sent)) > 32000, "InvalidChangeBatch", "The batch is too large")
    zone.records = after
    id = uuid4().hex.upper()
    call.begin("route53:change", id, "PENDING")
    return {"ChangeInfo": {"Id": f"/change/{id}", "Status": "PENDING"}}


def fault_of(zone: Any, present: dict, action: str, record: dict, values: list[str]) -> str | None:
    name, type, identifier = key = key_of(record)
    if action == "DELETE":
        return "it was not found" if key not in present else present[key] != record and "the values provided do not match"
    if action == "CREATE" and key in present:
        return "it already exists"
    if not f".{name}".endswith(f".{spelled(zone.name)}"):
        return "it is not permitted in the zone"
    if type == "TXT" and not all(value.startswith('"') and value.isascii() for value in values):
        return "its value is not quoted"
    for _, other, other_identifier in (each for each in present if each[0] == name):
        if bool(identifier) != bool(other_identifier) if other == type else "CNAME" in (type, other):
            return "it conflicts with other records with the same DNS name"


@route53.answers("GetChange")
def change_takes_time(call: Call) -> dict:
    call.polled.add(call["Id"])
    return {"ChangeInfo": {"Id": f"/change/{call['Id']}", "Status": call.passing(call["Id"]) or "INSYNC"}}
