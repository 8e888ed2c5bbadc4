//! Which port each part of a rig is on.

use crate::{Bus, BusSection, Link, PortSpec, Rig, Role, Servo};

/// The servos that may have a port of their own.
const OWN_LINKS: [(Role, Link); 2] = [(Role::Jaws, Link::Jaws), (Role::Turntable, Link::Table)];

impl Rig {
    /// The arm's, and then any of the load cell's, the jaws' and the turntable's own.
    pub fn ports(&self) -> Vec<PortSpec<'_>> {
        let mut ports = vec![PortSpec { link: Link::Arm, path: &self.arm.port, baud: self.arm.baud }];
        ports.extend(self.force.iter().map(|force| PortSpec {
            link: Link::Force,
            path: &force.port,
            baud: force.baud,
        }));
        for (role, link) in OWN_LINKS {
            ports.extend(self.own_bus(role).map(|bus| PortSpec { link, path: &bus.port, baud: bus.baud }));
        }
        ports
    }

    /// The name of one of [`Self::ports`].
    pub fn port_mut(&mut self, link: Link) -> Option<&mut String> {
        Some(match link {
            Link::Arm => &mut self.arm.port,
            Link::Force => &mut self.force.as_mut()?.port,
            Link::Jaws => &mut self.jaws.as_mut()?.bus.as_mut()?.port,
            Link::Table => &mut self.turntable.as_mut()?.bus.as_mut()?.port,
        })
    }

    /// The arm's first. Each servo is on exactly one.
    pub fn buses(&self) -> Vec<Bus> {
        let servos = self.servos().map(|(role, ..)| role).filter(|&role| self.own_bus(role).is_none()).collect();
        let mut buses = vec![Bus { link: Link::Arm, baud: self.arm.baud, protocol: self.arm.protocol, servos }];
        for (role, link) in OWN_LINKS {
            let bus = |own: &BusSection| Bus { link, baud: own.baud, protocol: own.protocol, servos: vec![role] };
            buses.extend(self.own_bus(role).map(bus));
        }
        buses
    }

    /// Those of [`Self::servos`] that are on one bus.
    pub fn servos_on(&self, bus: &Bus) -> impl Iterator<Item = (Role, &str, Servo)> {
        self.servos().filter(|(role, ..)| bus.servos.contains(role))
    }
}
