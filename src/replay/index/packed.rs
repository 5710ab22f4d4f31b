//! Lists of ids at about a byte each. Ids are handed out in order, so neighbours differ by little.

#[derive(Default)]
pub struct Packed(Vec<u8>);

/// Where one list stands.
#[derive(Clone, Copy, Debug)]
pub struct List {
    start: u32,
    end: u32,
}

impl Packed {
    /// Half of what a [`List`] can address, which leaves room for whatever is being added.
    pub fn is_full(&self) -> bool {
        self.0.len() > (u32::MAX / 2) as usize
    }

    pub fn push(&mut self, ids: &[u32]) -> List {
        let start = self.0.len() as u32;
        let mut previous = 0;
        for &id in ids {
            let step = id.wrapping_sub(previous).cast_signed();
            let mut zigzag = ((step << 1) ^ (step >> 31)).cast_unsigned();
            while zigzag >= 0x80 {
                self.0.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            self.0.push(zigzag as u8);
            previous = id;
        }
        List { start, end: self.0.len() as u32 }
    }

    pub fn get(&self, list: List) -> impl Iterator<Item = u32> + Clone + '_ {
        let mut bytes = self.0[list.start as usize..list.end as usize].iter();
        let mut previous = 0_u32;
        std::iter::from_fn(move || {
            let (mut zigzag, mut shift) = (0, 0);
            loop {
                let byte = *bytes.next()?;
                zigzag |= u32::from(byte & 0x7f) << shift;
                shift += 7;
                if byte < 0x80 {
                    previous = previous.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg());
                    return Some(previous);
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_come_back_as_they_went_in() {
        let lists: [&[u32]; 3] = [&[7, 8, 9, 3, u32::MAX, 0, 1 << 31], &[], &[300, 300]];
        let mut packed = Packed::default();
        let places = lists.map(|list| packed.push(list));
        assert_eq!(places.map(|place| packed.get(place).collect::<Vec<_>>()), lists);
    }
}
